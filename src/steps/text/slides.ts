// anydoc runs a deck's slides together. To learn where each ends, it is given a copy with a marker slide after each.
import { createHash } from "node:crypto";
import { zipSync } from "fflate";
import { countPages, type Reading } from "./reading.js";
import { entriesOf, entryText } from "./zip.js";

const DECK = "ppt/presentation.xml";
const LINKS = "ppt/_rels/presentation.xml.rels";
const SCHEMAS = "http://schemas.openxmlformats.org";
const RELATIONSHIPS = `${SCHEMAS}/officeDocument/2006/relationships`;

const markerSlide = (marker: string) =>
  `<p:sld xmlns:p="${SCHEMAS}/presentationml/2006/main" xmlns:a="${SCHEMAS}/drawingml/2006/main">` +
  `<p:cSld><p:spTree><p:sp><p:txBody><a:p><a:r><a:t>${marker}</a:t></a:r></a:p></p:txBody></p:sp></p:spTree></p:cSld></p:sld>`;

/** Each slide's Markdown; undefined if the deck is laid out in a way that this does not know. */
export async function slidesOf(
  bytes: Buffer,
  reading: Reading,
  convert: (deck: Uint8Array) => Promise<string>,
): Promise<string[] | undefined> {
  const entries = entriesOf(bytes, /\.(xml|rels)$/i);
  // The marker cannot occur in a slide, since no deck can contain its own hash.
  const marker = `x${createHash("sha256").update(bytes).digest("hex")}`;
  let count = 0;
  const deck = entryText(entries[DECK]).replace(
    /<(\w+:)?sldId\s[^<>]*?(?:\/>|>.*?<\/\1sldId>)/gs,
    (slide, prefix = "") => {
      count++;
      return `${slide}<${prefix}sldId xmlns:r="${RELATIONSHIPS}" id="${2 ** 30 + count}" r:id="${marker}"/>`;
    },
  );
  if (count === 0) return undefined;
  countPages(reading, count);

  const link = `<Relationship Id="${marker}" Type="${RELATIONSHIPS}/slide" Target="slides/${marker}.xml"/>`;
  entries[DECK] = Buffer.from(deck);
  entries[LINKS] = Buffer.from(entryText(entries[LINKS]).replace("</Relationships>", `${link}$&`));
  entries[`ppt/slides/${marker}.xml`] = Buffer.from(markerSlide(marker));
  const slides = (await convert(zipSync(entries, { level: 0, mtime: "2000-01-02" }))).split(marker);
  const rest = slides.pop() ?? "";
  // If every real slide was unreadable, the markers alone would pass for a deck.
  return slides.length === count && !rest.trim() && slides.some((slide) => slide.trim()) ? slides : undefined;
}
