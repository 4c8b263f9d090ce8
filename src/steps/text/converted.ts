// The converters' Markdown, brought into line with ours.
import { markdownTable } from "./markdown-table.js";
import { spellScripts } from "./scripts.js";

const RULE = /^\|( ?:?-{3,}:? ?\|)+$/;

const cellsOf = (line: string) =>
  line
    .slice(1, -1)
    .split(/(?<!\\)\|/)
    .map((cell) => cell.replaceAll("\\|", "|").replaceAll("<br>", " "));

/** A sheet comes with all its empty rows and columns, and often under an empty header. */
function tidyTable(block: string): string {
  if (!block.startsWith("|")) return block;
  const [header = "", rule = "", ...rows] = block.split("\n");
  if (!RULE.test(rule) || !rows.every((row) => row.startsWith("|") && row.endsWith("|"))) return block;
  return markdownTable([header, ...rows].map(cellsOf));
}

/** Drops what serves only to render it: anchors, inner links, underlines and marks for line breaks. */
export function tidyConverted(markdown: string): string {
  return spellScripts(markdown)
    .replaceAll("\u00ad", "")
    .replace(/<a id="[^"<>]*"><\/a>|<\/?u>/g, "")
    .replace(/(?<!\\)\[((?:[^[\]\\\n]|\\.){0,1000})\]\(#[^()\s]*\)/g, "$1")
    .replace(/(?<!\\)\[(https?:[^[\]\s]+)\]\(\1\)/g, "$1")
    .replace(/(?<!\\)\\$/gm, "")
    .trim()
    .split(/\n{2,}/)
    .map(tidyTable)
    .filter(Boolean)
    .join("\n\n");
}
