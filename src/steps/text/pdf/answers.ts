// What was filled in on a form (ISO 32000-1, 12.7), put beside the words that ask for it.
import { acrossBoth, type Box, downBoth, heightOf, type Run, upright } from "./box.js";
import type { Native } from "./native.js";

export interface Answer extends Box {
  /** Empty if the field is. A box to tick has "[x]" or "[ ]". */
  text: string;
  isTick: boolean;
  isRadio?: boolean;
  /** What the form's author called it, for when nothing on the page does. */
  name: string;
  tooltip: string;
}

const ANNOTATION = { freeText: 3, widget: 20 };
const FIELD = { checkBox: 2, radioButton: 3, comboBox: 4, listBox: 5, text: 6 };
const HIDDEN = 0b100010;
const PASSWORD = 1 << 13;

function fieldOf(native: Native, form: number, widget: number): Omit<Answer, keyof Box> | undefined {
  const number = (name: string, ...more: number[]) =>
    native.call(`_FPDFAnnot_${name}`, form, widget, ...more);
  const text = (name: string, ...more: number[]) =>
    native.text(`_FPDFAnnot_${name}`, [form, widget, ...more]);
  const type = number("GetFormFieldType");
  if (type < FIELD.checkBox || type > FIELD.text) return undefined;
  const names = { name: text("GetFormFieldName"), tooltip: text("GetFormFieldAlternateName") };
  if (type <= FIELD.radioButton) {
    const choice = text("GetFormFieldExportValue");
    const state = native.text("_FPDFAnnot_GetStringValue", [widget], "AS");
    // Some programs set the field's value and leave the widget's state behind.
    const isOn =
      !/^(Off)?$/.test(state) ||
      (choice !== "Off" &&
        choice === native.text("_FPDFAnnot_GetStringValue", [widget], "V") &&
        choice !== "");
    if (type === FIELD.radioButton)
      Object.assign(names, { name: `${names.tooltip || names.name}: ${choice}`, tooltip: "" });
    return { ...names, text: isOn ? "[x]" : "[ ]", isTick: true, isRadio: type === FIELD.radioButton };
  }
  const chosen = Array.from(
    { length: type === FIELD.text ? 0 : number("GetOptionCount") },
    (_, index) => index,
  )
    .filter((index) => number("IsOptionSelected", index))
    .map((index) => text("GetOptionLabel", index));
  const isSecret = type === FIELD.text && number("GetFormFieldFlags") & PASSWORD;
  return { ...names, text: isSecret ? "" : chosen.join(", ") || text("GetFormFieldValue"), isTick: false };
}

/** The page's fields, and the text that was typed onto it. `openForm` is called only if there is a field. */
export function answersOf(native: Native, page: number, openForm: () => number): Answer[] {
  let form = 0;
  const answers: Answer[] = [];
  const count = native.call("_FPDFPage_GetAnnotCount", page);
  for (let index = 0; index < count; index++) {
    const annotation = native.call("_FPDFPage_GetAnnot", page, index);
    const kind =
      native.call("_FPDFAnnot_GetFlags", annotation) & HIDDEN
        ? 0
        : native.call("_FPDFAnnot_GetSubtype", annotation);
    // This also finds the fields that merging two files left out of the form's own list.
    if (kind === ANNOTATION.widget && !form) native.call("_FORM_OnAfterLoadPage", page, (form = openForm()));
    const found =
      kind === ANNOTATION.widget
        ? fieldOf(native, form, annotation)
        : kind === ANNOTATION.freeText && {
            text: native.text("_FPDFAnnot_GetStringValue", [annotation], "Contents"),
            isTick: false,
            name: "",
            tooltip: "",
          };
    if (found)
      answers.push({
        ...found,
        text: found.text.replace(/\s+/g, " ").trim(),
        ...native.rect("_FPDFAnnot_GetRect", annotation),
      });
    native.call("_FPDFPage_CloseAnnot", annotation);
  }
  if (form) native.call("_FORM_OnBeforeClosePage", page, form);
  return answers;
}

const least = <T>(items: T[], measure: (item: T) => number): T | undefined =>
  items.reduce<T | undefined>(
    (best, item) => (best && measure(best) <= measure(item) ? best : item),
    undefined,
  );

/** The nearest words on its line, on one side, unless another field comes first. */
function beside(answer: Answer, side: -1 | 1, runs: Run[], answers: Answer[]): Run | undefined {
  const level = (box: Box) =>
    downBoth(box, answer) > 0.3 * Math.min(heightOf(box), heightOf(answer)) &&
    (side < 0 ? box.left < answer.left - 1 : box.right > answer.right + 1);
  const nearest = least(
    [...runs, ...answers].filter(level),
    (box) => -acrossBoth(box, answer) + Math.abs(box.top - answer.top) / 10,
  );
  return nearest && "size" in nearest ? nearest : undefined;
}

function questionOf(answer: Answer, runs: Run[], answers: Answer[]): Run | undefined {
  const left = beside(answer, -1, runs, answers);
  if (answer.isTick) {
    const right = beside(answer, 1, runs, answers);
    // A question before a row of buttons with no words of their own is not the first one's choice.
    if (!right && answer.isRadio && /[:?]$/.test(left?.text ?? "")) return undefined;
    if (!left || !right) return right ?? left;
    return /[:?]$/.test(left.text) || -acrossBoth(right, answer) <= right.size - acrossBoth(left, answer) / 2
      ? right
      : left;
  }
  if (left && /[:?][\s_.]*$/.test(left.text)) return left;
  const inLine = runs.filter(
    (run) => Math.abs(run.left - answer.left) < 1.5 * run.size && acrossBoth(run, answer) > 0,
  );
  const above = least(
    inLine.filter((run) => run.top > answer.top - run.size && run.bottom - answer.top < 1.5 * run.size),
    (run) => run.bottom,
  );
  const isTaken =
    above && answers.some((other) => other !== answer && downBoth(other, above) > heightOf(above) / 2);
  if (above && !isTaken && !(left && -acrossBoth(left, answer) < 2 * left.size)) return above;
  return (
    left ??
    (answer.tooltip
      ? undefined
      : inLine.find((run) => run.top < answer.top && downBoth(run, answer) > -run.size))
  );
}

/** `runs` with each answer after its question, and each tick before its choice. */
export function answered(plain: Run[], found: Answer[], turns: number): Run[] {
  const runs = plain.map((run) => ({ ...run }));
  const words = runs.filter(({ text }) => /[\p{L}\d]/u.test(text));
  const answers = found.map((answer) => ({ ...answer, ...upright(answer, turns) }));
  const pairs = answers
    .sort((a, b) => a.left - b.left)
    .map((answer) => [answer, questionOf(answer, words, answers)] as const);
  const asked = new Set<Run>();
  for (const [{ text, isTick, name, tooltip, ...box }, question] of pairs) {
    if (!text) continue;
    if (question && !asked.has(question)) {
      const words = question.text.replace(/\s*[_.…]{3,}$/, "");
      question.text = isTick
        ? `${text} ${words}`
        : `${words}${/[\p{L}\d)]$/u.test(words) ? ":" : ""} ${text}`;
      asked.add(question);
      continue;
    }
    const size = Math.min(heightOf(box), words[0]?.size ?? 10);
    const label = tooltip || name;
    const own = isTick ? `${text} ${label}` : label ? `${label}: ${text}` : text;
    const bottom = heightOf(box) > 3 * size ? box.top - size : (box.top + box.bottom - size) / 2;
    runs.push({ ...box, bottom, top: bottom + size, text: own, size, turns });
  }
  return runs;
}
