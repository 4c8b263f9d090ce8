// The converters' Markdown, brought into line with ours.
import { markdownTable } from "./markdown-table.js";
import { spellScripts } from "./scripts.js";

const RULE = /^\|( ?:?-{3,}:? ?\|)+$/;

const cellsOf = (line: string) =>
  line
    .slice(1, -1)
    .split(/(?<!\\)\|/)
    .map((cell) => cell.replaceAll("\\|", "|").replaceAll("<br>", " "));

/** Undefined if the block is no table. */
export function rowsOfTable(block: string): string[][] | undefined {
  if (!block.startsWith("|")) return undefined;
  const [header = "", rule = "", ...rows] = block.split("\n");
  if (!RULE.test(rule) || !rows.every((row) => row.startsWith("|") && row.endsWith("|"))) return undefined;
  return [header, ...rows].map(cellsOf);
}

/** A sheet comes with all its empty rows and columns, and often under an empty header. */
function tidyTable(block: string): string {
  const rows = rowsOfTable(block);
  return rows ? markdownTable(rows) : block;
}

export const tidyConverted = (markdown: string): string =>
  blocksOf(markdown).map(tidyTable).filter(Boolean).join("\n\n");

/** Drops what serves only to render it: anchors, inner links, underlines and marks for line breaks. */
export function blocksOf(markdown: string): string[] {
  return spellScripts(markdown)
    .replaceAll("\u00ad", "")
    .replace(/<a id="[^"<>]*"><\/a>|<\/?u>/g, "")
    .replace(/(?<!\\)\[((?:[^[\]\\\n]|\\.){0,1000})\]\(#[^()\s]*\)/g, "$1")
    .replace(/(?<!\\)\[(https?:[^[\]\s]+)\]\(\1\)/g, "$1")
    .replace(/(?<!\\)\\$/gm, "")
    .trim()
    .split(/\n{2,}/);
}
