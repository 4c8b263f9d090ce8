// What Word shows beside the body and keeps in parts of their own: headers, footers, comments and SmartArt.
import { attribute, editXml } from "./xml-edit.js";

/** The text of each paragraph, as XML. */
function paragraphsOf(xml: string): string[] {
  const paragraphs: string[] = [];
  let open = "";
  let fallbacks = 0;
  editXml(xml, {
    open({ name }) {
      // A text box is stored twice, the second time for older programs.
      if (name === "Fallback") fallbacks++;
    },
    text(text, { name }) {
      if (name === "t" && fallbacks === 0) open += text;
      return undefined;
    },
    close({ name }) {
      if (name === "Fallback") fallbacks--;
      if (/^(p?tab|br|cr)$/.test(name)) open += " ";
      if (name !== "p") return undefined;
      // Without its numbers, "Page 3 of 9" says nothing.
      const words = open
        .replace(/\s+/g, " ")
        .replace(/\bpage ?(\d*-|\/|of|) ?$/i, "")
        .trim();
      if (/[\p{L}\d]/u.test(words)) paragraphs.push(words);
      open = "";
      return undefined;
    },
  });
  return paragraphs;
}

/** `body` with their paragraphs at its end, each once. `links` is its relationships part. */
export function withMargins(body: string, links: string, partAt: (target: string) => string): string {
  const end = /^<\/([\w.-]+:|)body\s*>/.exec(body.slice(body.lastIndexOf("<", body.lastIndexOf("body"))));
  if (!end) return body;
  const used = new Set(Array.from(body.matchAll(/:(?:id|dm)=["']([^"'<]*)/g), ([, id]) => id));
  const targets = new Set<string>();
  editXml(links, {
    open(link) {
      const type = attribute(link, "Type") ?? "";
      const isUsed = /\/(header|footer|diagramData)$/.test(type) && used.has(attribute(link, "Id"));
      if (isUsed || type.endsWith("/comments")) targets.add(attribute(link, "Target") ?? "");
    },
  });
  const [, w] = end;
  const paragraphs = [...new Set([...targets].sort().flatMap((target) => paragraphsOf(partAt(target))))];
  const added = paragraphs.map((text) => `<${w}p><${w}r><${w}t>${text}</${w}t></${w}r></${w}p>`);
  const at = body.lastIndexOf(end[0]);
  return body.slice(0, at) + added.join("") + body.slice(at);
}
