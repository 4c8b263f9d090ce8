import { headingText } from "../heading.js";
import { isoDate } from "./dates.js";
import { decode } from "./decode.js";
import type { Reader } from "./reading.js";
import { keywordList, tidyText } from "./tidy.js";
import type { DocumentMetadata } from "./value.js";

const strings = (value: unknown) => [value].flat().filter((item) => typeof item === "string");

/** The keys that Pandoc, Jekyll and Hugo use. Undefined if the block is not a YAML map after all. */
async function frontMatter(yaml: string): Promise<DocumentMetadata | undefined> {
  const { parse } = await import("yaml");
  let fields: unknown;
  try {
    // The failsafe schema keeps every scalar as written: a title of 007 is not a number.
    fields = parse(yaml, { schema: "failsafe", logLevel: "error", uniqueKeys: false });
  } catch {
    return undefined;
  }
  if (typeof fields !== "object" || fields === null || Array.isArray(fields)) return undefined;
  const byKey = new Map(Object.entries(fields).map(([key, value]) => [key.toLowerCase(), strings(value)]));
  const all = (...keys: string[]) => keys.flatMap((key) => byKey.get(key) ?? []);
  return {
    title: all("title")[0],
    creators: all("author", "authors"),
    description: all("description", "summary", "abstract")[0],
    subjects: all("keywords", "tags").flatMap(keywordList),
    created: isoDate(all("date", "created")[0]),
    modified: isoDate(all("modified", "updated", "lastmod")[0]),
    language: all("lang", "language")[0],
  };
}

export const readMarkdown: Reader = async (bytes, _type, { params }) => {
  const source = tidyText(decode(bytes, params.encoding));
  const [block = "", yaml] = /^---\n([^]{1,65536}?)\n(?:---|\.\.\.)(?:\n|$)/.exec(source) ?? [];
  const metadata = yaml === undefined ? undefined : await frontMatter(yaml);
  const body = metadata ? source.slice(block.length).trimStart() : source;
  const [, atx, setext] = /^(?:# (.*)|(.+)\n=+(?:\n|$))/.exec(body) ?? [];
  // Front matter may hold more than we map, so it stays in the text, fenced so that it makes no heading.
  const text = metadata ? `\`\`\`yaml\n${yaml}\n\`\`\`\n\n${body}` : body;
  return {
    parts: [{ text }],
    metadata: { ...metadata, title: metadata?.title ?? headingText(atx ?? setext ?? "") },
  };
};
