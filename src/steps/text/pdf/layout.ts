// Writes a page anew where pdf-inspector's Markdown has it in the wrong order, or without its answers.
import { spellScripts } from "../scripts.js";
import { type Answer, answered } from "./answers.js";
import { around, downBoth, median, type Run, upright, widthOf } from "./box.js";
import { type Flow, flowsOf } from "./columns.js";
import { type Line, textOf } from "./lines.js";
import type { Survey } from "./survey.js";

/** The runs by their direction, the one that has the most text first. */
function directionsOf(runs: Run[]): [turns: number, runs: Run[]][] {
  const length = (some: Run[]) => some.reduce((sum, run) => sum + widthOf(run) / run.size, 0);
  return [0, 1, 2, 3]
    .map((turns): [number, Run[]] => [turns, runs.filter((run) => run.turns === turns)])
    .filter(([, some]) => some.length > 0)
    .sort(([, a], [, b]) => length(b) - length(a));
}

const flowsAt = (turns: number, runs: Run[], { paths, strokes }: Survey) =>
  flowsOf(
    runs,
    [...paths, ...strokes].map((path) => upright(path, turns)),
  );

/** pdf-inspector can be trusted with columns of this many lines, if it saw that there are columns. */
const LONG_COLUMN = 20;

/** Whether the page's shape alone gives a reason to check the order of its text. */
export function mayBeMisread(survey: Survey, sawColumns: boolean): boolean {
  if (survey.hasOddScript || survey.runs.some(({ turns }) => turns !== 0)) return true;
  const columns = flowsAt(0, survey.runs, survey).filter(({ isColumn }) => isColumn);
  return columns.some(({ lines }) => !sawColumns || lines.length < LONG_COLUMN);
}

const squeezed = (text: string) =>
  text
    .replace(/<\/?\w+>|\]\([^()]*\)/g, "")
    .normalize("NFKC")
    .replace(/[^\p{L}\d]/gu, "");

/** Whether most lines are followed in `read` by the line below them. */
function follows(lines: Line[], read: string): boolean {
  const texts = lines.map((line) => squeezed(textOf(line))).filter(Boolean);
  const seams = texts
    .map((text, index) => (texts[index - 1] ?? "").slice(-10) + text.slice(0, 10))
    .slice(texts.length > 1 ? 1 : 0);
  return seams.filter((seam) => read.includes(seam)).length >= 0.7 * seams.length;
}

/** Whether `read` goes from the end of most lines of one column straight to the line across the gutter. */
function crosses(one: Flow, other: Flow | undefined, read: string): boolean {
  if (!one.isColumn || !other?.isColumn) return false;
  const seams = other.lines.flatMap((line) => {
    const level = one.lines.find((each) => downBoth(each, line) > line.size / 2);
    return level ? squeezed(textOf(level)).slice(-10) + squeezed(textOf(line)).slice(0, 10) : [];
  });
  return seams.filter((seam) => read.includes(seam)).length > seams.length / 2;
}

/** Each raised or lowered number, run together with the characters before it: "106" for 10⁶. */
const scriptsIn = (runs: Run[]) =>
  runs
    .flatMap(({ text }) => [...text.matchAll(/(?<=([\p{L}\d.]{1,4}))(?:[\ufdd0\ufdd1][-−\d]\ufdd2)+/gu)])
    .map(([script, before = ""]) => ({
      flat: before + script.replace(/[\ufdd0-\ufdd2]/g, ""),
      isAfterDigit: /\d$/.test(before),
    }));

/** The same for two texts that have the same characters, in any order. It adds up as texts do. */
const weightOf = (text: string) =>
  [...squeezed(text)].reduce((sum, char) => sum + 2 ** 20 + (char.charCodeAt(0) ** 2 % 65521), 0);

const ITEM = /^([•◦▪‣–*-]|\d{1,3}[.)]|\[[x ]\])\s/;

/** `known` has the tables and headings that pdf-inspector found, which are kept where they hold just some lines. */
function markdownOf({ lines, isColumn }: Flow, bodySize: number, known: Map<number, string>): string {
  const { right, left } = around(lines);
  const gaps = lines.map((line, index) => -downBoth(line, lines[index - 1] ?? line));
  const usualGap = Math.min(median(gaps.slice(1)), bodySize);
  const weights = lines.map((line) => weightOf(textOf(line)));
  let markdown = "";
  let previous: Line | undefined;
  for (let index = 0; index < lines.length; index++) {
    let [end, sum] = [index, weights[index] ?? 0];
    while (known.size > 0 && !known.has(sum) && ++end < lines.length) sum += weights[end] ?? 0;
    const [line, block] = [lines[index]!, known.get(sum)];
    const isLarge = line.size > 1.15 * bodySize;
    if (block && (block.startsWith("|") || isLarge || !isColumn)) {
      markdown += `\n\n${block}`;
      [index, previous] = [end, undefined];
      continue;
    }
    const text = textOf(line);
    const isApart =
      !previous ||
      Math.abs(previous.size - line.size) > 0.1 * line.size ||
      (gaps[index] ?? 0) > usualGap + 0.4 * line.size;
    const isWrapped =
      previous &&
      (isColumn || previous.runs.length === 1) &&
      previous.right > right - 0.3 * (right - left) &&
      !ITEM.test(text);
    markdown += isApart
      ? isLarge && text.length < 100
        ? "\n\n## "
        : "\n\n"
      : isWrapped || isLarge
        ? " "
        : "\n";
    markdown += text.replace(/^(?=#|```|~~~|[=-]+$)/, "\\");
    previous = line;
  }
  return markdown.trim();
}

/** The page's Markdown, or undefined if there is nothing to mend in `first`, the reading that it has so far. */
export function laidOut(first: string, runs: Run[], answers: Answer[], survey: Survey): string | undefined {
  const directions = directionsOf(runs);
  const main = (directions[0] ??= [survey.turns, []]);
  const isFilled = answers.some(({ text }) => text && text !== "[ ]");
  if (isFilled) main[1] = answered(main[1], answers, main[0]);
  const read = squeezed(first);
  const scripts = survey.hasOddScript ? scriptsIn(runs) : [];
  const runsTogether = (text: string) =>
    scripts.some(({ flat, isAfterDigit }) => isAfterDigit && text.includes(flat));
  let isRight =
    !isFilled && !runsTogether(first) && scripts.every(({ flat }) => read.includes(squeezed(flat)));
  const flows = directions.flatMap(([turns, some]) => {
    const flows = flowsAt(turns, some, survey);
    const isTurned =
      turns !== 0 && (turns === main[0] || some.some(({ text }) => text.split(" ").length > 5));
    isRight &&= flows.every(
      ({ lines, isColumn }) =>
        !(isColumn || isTurned) ||
        follows(isColumn ? lines : lines.filter((line) => line.runs.length === 1), read),
    );
    isRight &&= !flows.some((flow, index) => crosses(flow, flows[index + 1], read));
    return flows;
  });
  if (isRight) return undefined;

  const known = first
    .split(/\n{2,}/)
    .filter((block) => block.startsWith("|") || (!isFilled && block.startsWith("#")))
    .filter((block) => !runsTogether(block));
  const weighed = new Map(known.map((block) => [weightOf(block), block]));
  weighed.delete(0);
  const bodySize = median(
    main[1].flatMap(({ size, text }) => Array<number>(Math.ceil(text.length / 10)).fill(size)),
  );
  let markdown = "";
  for (const flow of flows) {
    const text = markdownOf(flow, bodySize, weighed);
    // A sentence runs on from the foot of one column to the head of the next.
    const runsOn = flow.isColumn && /[\p{L},-]$/u.test(markdown.slice(-1)) && /^\p{Ll}/u.test(text);
    markdown += (runsOn ? " " : "\n\n") + text;
  }
  return spellScripts(markdown.trim().replace(/[\ufb00-\ufb06]/g, (ligature) => ligature.normalize("NFKC")));
}
