// Whether a page has writing that is only a picture. Real text beside it, such as a court's stamp, says nothing.
import { type Box, heightOf, sharedArea, upright, widthOf } from "./box.js";
import type { Survey } from "./survey.js";

/** Grey, with a byte for each dot, and the top row first. */
export interface Bitmap {
  width: number;
  height: number;
  data: Uint8Array;
}

/** Shares of a page that pictures cover: more than a logo, more than an illustration, and the page itself. */
const SMALL = 0.1;
const LARGE = 0.4;
const WHOLE = 0.5;

/** Text drawn as outlines takes at least this many paths; rules and boxes on an empty page take fewer. */
const MIN_OUTLINES = 50;

/** The share of each side of a page in which stamps and page numbers stand. */
const MARGIN = 0.12;

/** A picture that has more than this share of it under real text is a background. */
const BACKGROUND = 0.08;

const MIN_LINES = 3;

const textBoxes = ({ runs }: Survey) => runs.map((run) => upright(run, (4 - run.turns) % 4));

/** Paints out the real text of a picture of the page, which is turned as on the screen. */
export function withoutText(bitmap: Bitmap, survey: Survey): Bitmap {
  const page = upright(survey.page, survey.turns);
  const scale = bitmap.width / widthOf(page);
  const within = (dots: number, most: number) => Math.min(Math.max(Math.round(dots), 0), most);
  for (const box of textBoxes(survey)) {
    const { left, right, bottom, top } = upright(box, survey.turns);
    const [from, to] = [left - 1, right + 1].map((x) => within((x - page.left) * scale, bitmap.width));
    const [first = 0, last = 0] = [top + 1, bottom - 1].map((y) =>
      within((page.top - y) * scale, bitmap.height),
    );
    for (let row = first; row < last; row++) bitmap.data.subarray(row * bitmap.width).fill(255, from, to);
  }
  return bitmap;
}

/** How many dots there are in one direction, and how many bytes apart. */
type Axis = [count: number, step: number];

/** Counts the thin bands of many strokes, with none between them, that lines of writing make. */
function countLines(data: Uint8Array, [rows, down]: Axis, [columns, across]: Axis): number {
  let most = 0;
  // In narrow strips, the lines of a page that lay askew are still apart.
  const strip = Math.ceil(columns / 5);
  for (let start = 0; start < columns; start += strip >> 1 || 1) {
    let [lines, band] = [0, 0];
    for (let row = 0; row < rows; row++) {
      let strokes = 0;
      for (let column = start + 2; column < Math.min(start + strip, columns); column++) {
        const at = row * down + column * across;
        const paper = data[at - 2 * across]!;
        const here = data[at - across]!;
        if (paper > 140 && paper - here > 50 && data[at]! - here > -25) strokes++;
      }
      if (strokes >= (band > 0 ? 3 : 7)) band++;
      else {
        if (band >= 3 && band <= 40) lines++;
        band = 0;
      }
    }
    most = Math.max(most, lines);
  }
  return most;
}

function hasWriting({ width, height, data }: Bitmap): boolean {
  const [down, across]: [Axis, Axis] = [
    [height, width],
    [width, 1],
  ];
  return countLines(data, down, across) >= MIN_LINES || countLines(data, across, down) >= MIN_LINES;
}

/** `render` is called only where the places of things leave a doubt. */
export async function isScan(survey: Survey, render: () => Promise<Bitmap>): Promise<boolean> {
  const { page, pictures, paths, runs, invisible } = survey;
  if (runs.length === 0) return pictures.length > 0 || paths.length >= MIN_OUTLINES;
  const share =
    pictures.reduce((sum, picture) => sum + sharedArea(picture, page), 0) / sharedArea(page, page);
  if (share < SMALL && paths.length < MIN_OUTLINES) return false;

  const [dx, dy] = [MARGIN * widthOf(page), MARGIN * heightOf(page)];
  const body: Box = {
    left: page.left + dx,
    right: page.right - dx,
    bottom: page.bottom + dy,
    top: page.top - dy,
  };
  const boxes = textBoxes(survey);
  const hasBody = boxes.some((box) => sharedArea(box, body) > sharedArea(box, box) / 2);
  // It has been through OCR already.
  if (invisible > runs.length / 2) return false;
  if (!hasBody && share >= WHOLE) return true;
  const overlaid = pictures.slice(0, 100).flatMap((picture) => boxes.map((box) => sharedArea(box, picture)));
  if (overlaid.reduce((a, b) => a + b, 0) > BACKGROUND * share * sharedArea(page, page)) return false;
  return (share >= LARGE || !hasBody) && hasWriting(withoutText(await render(), survey));
}
