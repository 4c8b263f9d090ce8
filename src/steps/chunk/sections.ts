import { headingText } from "../heading.js";

export interface Section {
  /** Undefined for the text above the first heading. */
  heading?: string;
  /** Begins with the heading's own line. */
  text: string;
}

const FENCE = /^ {0,3}(`{3,}(?=[^`]*$)|~{3,})/;
const ATX = /^ {0,3}#{1,6}[ \t]+(\S.*)/;
const UNDERLINE = /^ {0,3}(={2,}|-{2,})$/;

/** Cuts Markdown at its headings (CommonMark 4.2, 4.3). A heading with nothing under it joins the next section. */
export function* sectionsOf(markdown: string): Generator<Section> {
  let start = 0;
  let heading: string | undefined;
  let hasBody = false;
  let fence: string | undefined;
  const lines = markdown.split("\n");

  for (let index = 0, at = 0; index < lines.length; at += (lines[index++] ?? "").length + 1) {
    const line = lines[index] ?? "";
    const mark = FENCE.exec(line)?.[1];
    if (fence !== undefined || mark !== undefined) {
      if (fence === undefined) fence = mark;
      else if (mark?.startsWith(fence) && line.trim() === mark) fence = undefined;
      hasBody = true;
      continue;
    }
    const underlined = !lines[index - 1] && UNDERLINE.test(lines[index + 1] ?? "") && /^[^\s|>-]/.test(line);
    const title = ATX.exec(line)?.[1] ?? (underlined ? line : undefined);
    if (title === undefined) {
      hasBody ||= line !== "" && !UNDERLINE.test(line);
      continue;
    }
    if (hasBody) {
      yield { heading, text: markdown.slice(start, at) };
      start = at;
    }
    heading = headingText(title) || heading;
    hasBody = false;
  }
  yield { heading, text: markdown.slice(start) };
}
