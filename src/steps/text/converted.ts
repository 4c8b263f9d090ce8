/** Takes from a converter's Markdown what serves only to render it: anchors, inner links and empty rows. */
export function tidyConverted(markdown: string): string {
  return (
    markdown
      .replace(/<a id="[^"<>]*"><\/a>|<\/?u>/g, "")
      .replace(/(?<!\\)\[((?:[^[\]\\\n]|\\.){0,1000})\]\(#[^()\s]*\)/g, "$1")
      .replace(/(?<!\\)\[(https?:[^[\]\s]+)\]\(\1\)/g, "$1")
      .replace(/(?<!\\)\\$/gm, "")
      // A table whose header is empty keeps it: without one it would not be a table.
      .replace(/\n\|[ |]*(?=\n(?!\| ?---)|$)/g, "")
      .replace(/\n{3,}/g, "\n\n")
  );
}
