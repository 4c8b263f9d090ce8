import type { Pipeline } from "../contract.js";

/** A Mermaid flowchart. Guards are hexagons on dotted lines. */
export function toMermaid({ nodes }: Pipeline): string {
  // Ids such as "end" are keywords in Mermaid, so the boxes are numbered.
  const name = (id: string) => `n${nodes.findIndex((step) => step.id === id)}`;
  const lines = nodes.flatMap(({ id, role, type, after }) => {
    const text = id === type ? id : `${id}: ${type}`;
    const label = `"${text.replace(/[^\w .:-]/gu, (mark) => `#${mark.codePointAt(0)};`)}"`;
    const arrow = role === "guard" ? "-.->" : "-->";
    return [
      role === "guard" ? `${name(id)}{{${label}}}` : `${name(id)}[${label}]`,
      ...(after.length > 0 ? after.map(name) : ["file"]).map((from) => `${from} ${arrow} ${name(id)}`),
    ];
  });
  return ["flowchart TD", "file([file])", ...lines].join("\n  ");
}
