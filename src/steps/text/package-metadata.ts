// The properties of an Office Open XML, OpenDocument or EPUB package. All three borrow from Dublin Core.
import { Parser } from "htmlparser2";
import { isoDate } from "./dates.js";
import { authorList, keywordList } from "./tidy.js";
import type { DocumentMetadata } from "./value.js";
import { entriesOf, entryText } from "./zip.js";

interface Element {
  /** Without its prefix. */
  name: string;
  attributes: Record<string, string>;
  text: string;
}

function elementsOf(...entries: (Uint8Array | undefined)[]): Element[] {
  const elements: Element[] = [];
  const open: Element[] = [];
  const parser = new Parser(
    {
      onopentag(name, attributes) {
        const element = { name: name.slice(name.indexOf(":") + 1), attributes, text: "" };
        elements.push(element);
        open.push(element);
      },
      ontext(text) {
        const element = open.at(-1);
        if (element) element.text += text;
      },
      onclosetag: () => open.pop(),
    },
    { xmlMode: true },
  );
  parser.end(entries.map(entryText).join(""));
  return elements;
}

export function packageMetadata(bytes: Buffer): DocumentMetadata {
  const entries = entriesOf(
    bytes,
    /^(docProps\/(core|app)\.xml|meta\.xml|META-INF\/container\.xml)$|\.(opf|psmdcp)$/,
  );
  const book = elementsOf(entries["META-INF/container.xml"]).find(({ name }) => name === "rootfile");
  const path = book?.attributes["full-path"];
  const elements = elementsOf(...(path === undefined ? Object.values(entries) : [entries[path]]));
  const named = (name: string) => elements.filter((element) => element.name === name);
  const all = (name: string) =>
    named(name)
      .map(({ text }) => text)
      .filter((text) => text.trim());
  const first = (...names: string[]) => names.flatMap(all)[0];
  const common = { title: first("title"), description: first("description"), language: first("language") };

  if (book) {
    const published = named("date").find(
      ({ attributes }) => !/modification|conversion/.test(attributes["opf:event"] ?? ""),
    );
    const modified = named("meta").find(({ attributes }) => attributes.property === "dcterms:modified");
    return {
      ...common,
      creators: all("creator"),
      subjects: all("subject"),
      created: isoDate(published?.text),
      modified: isoDate(modified?.text),
    };
  }
  if (entries["meta.xml"]) {
    // In OpenDocument, dc:creator and dc:date are those of the last edit.
    return {
      ...common,
      creators: authorList(first("initial-creator", "creator")),
      subjects: [...all("subject"), ...all("keyword")],
      created: isoDate(first("creation-date")),
      modified: isoDate(first("date")),
      pageCount: Number(named("document-statistic")[0]?.attributes["meta:page-count"]),
    };
  }
  return {
    ...common,
    creators: authorList(first("creator")),
    subjects: [...all("subject"), ...keywordList(first("keywords"))],
    created: isoDate(first("created")),
    modified: isoDate(first("modified")),
    pageCount: Number(first("Pages")),
  };
}
