// Where things are on a page. This decodes no text, and so costs a fraction of reading it.
import {
  around,
  type Box,
  compose,
  heightOf,
  widthOf,
  IDENTITY,
  type Matrix,
  type Run,
  transformed,
  turnsOf,
  upright,
} from "./box.js";
import type { Native } from "./native.js";

export interface Survey {
  /** All boxes but those of `runs` are in the page's own frame, before its /Rotate. */
  page: Box;
  /** /Rotate, in quarter turns. Text with as many turns is upright on the screen. */
  turns: number;
  runs: Run[];
  /** How many of them are invisible, as the text that OCR lays over a scan is. */
  invisible: number;
  /** Whether it has a superscript or a subscript of a kind that pdf-inspector loses, or reads as ordinary text. */
  hasOddScript: boolean;
  pictures: Box[];
  paths: Box[];
  /** The straight strokes of those paths that may be the grid of a table. */
  strokes: Box[];
}

const OBJECT = { text: 1, path: 2, image: 3, form: 5 };
const INVISIBLE = 3;

const LINE_TO = 0;

/** A path with more is a drawing. */
const MAX_SEGMENTS = 500;

function strokesOf(native: Native, path: number, matrix: Matrix): Box[] {
  const count = native.call("_FPDFPath_CountSegments", path);
  const strokes: Box[] = [];
  let from: Box | undefined;
  for (let index = 0; index < count && count <= MAX_SEGMENTS; index++) {
    const segment = native.call("_FPDFPath_GetPathSegment", path, index);
    const to = transformed(native.point(segment), matrix);
    if (from && native.call("_FPDFPathSegment_GetType", segment) === LINE_TO)
      strokes.push(around([from, to]));
    from = to;
  }
  return strokes;
}

/** In points. pdf-inspector takes text that is further from the baseline for another line. */
const MAX_SHIFT = 4.9;
/** Of the size of the text before it. pdf-inspector takes a larger superscript for ordinary text. */
const MAX_SCRIPT_SIZE = 0.74;

/** `shift` is how far the baseline of `run` is above that of `before`. */
function isOddScript(before: Run, run: Run, shift: number): boolean {
  const em = before.size;
  if (run.size >= 0.85 * em || Math.abs(run.left - before.right) > 0.3 * em || Math.abs(shift) > 0.7 * em)
    return false;
  return Math.abs(shift) > MAX_SHIFT || (shift > 0.2 * em && run.size > MAX_SCRIPT_SIZE * em);
}

export function surveyOf(native: Native, page: number): Survey {
  const survey: Survey = {
    page: native.rect("_FPDF_GetPageBoundingBox", page),
    turns: native.call("_FPDFPage_GetRotation", page),
    runs: [],
    invisible: 0,
    hasOddScript: false,
    pictures: [],
    paths: [],
    strokes: [],
  };

  let baseline = 0;

  function matrixOf(object: number, outer: Matrix): Matrix {
    const own = native.matrix("_FPDFPageObj_GetMatrix", object);
    return outer === IDENTITY ? own : compose(own, outer);
  }

  function visit(object: number, outer: Matrix): void {
    const type = native.call("_FPDFPageObj_GetType", object);
    if (type === OBJECT.form) {
      const inner = matrixOf(object, outer);
      const count = native.call("_FPDFFormObj_CountObjects", object);
      for (let index = 0; index < count; index++)
        visit(native.call("_FPDFFormObj_GetObject", object, index), inner);
      return;
    }
    const box = transformed(native.bounds(object), outer);
    if (type === OBJECT.image) survey.pictures.push(box);
    if (type === OBJECT.path) {
      survey.paths.push(box);
      if (Math.min(widthOf(box), heightOf(box)) > 20)
        survey.strokes.push(...strokesOf(native, object, matrixOf(object, outer)));
    }
    if (type !== OBJECT.text) return;
    const own = matrixOf(object, outer);
    const turns = turnsOf(own);
    const size = Math.abs(native.number("_FPDFTextObj_GetFontSize", object)) * Math.hypot(own[2], own[3]);
    const { left, right, bottom, top } = upright(box, turns);
    if (right > left) {
      const run = { left, right, bottom, top, text: "", size: Math.max(size, (top - bottom) / 2), turns };
      const before = survey.runs.at(-1);
      if (before && turns === 0) survey.hasOddScript ||= isOddScript(before, run, own[5] - baseline);
      baseline = own[5];
      survey.runs.push(run);
    }
    if (native.call("_FPDFTextObj_GetTextRenderMode", object) === INVISIBLE) survey.invisible++;
  }

  const count = native.call("_FPDFPage_CountObjects", page);
  for (let index = 0; index < count; index++)
    visit(native.call("_FPDFPage_GetObject", page, index), IDENTITY);
  return survey;
}
