// The records of an XLS workbook ([MS-XLS] 2.1.4, 2.4). Positions are changed in place, so no offset moves.
import CFB from "cfb";
import { Grid } from "./grid.js";

const TYPE = { bof: 0x809, eof: 0x0a, filePass: 0x2f, mulRk: 0xbd, mergeCells: 0xe5, dimensions: 0x200 };
/** Formula, MulRk, RString, LabelSst, Number, Label, BoolErr and RK. Each begins with its row and column. */
const CELL_TYPES = new Set([0x06, TYPE.mulRk, 0xd6, 0xfd, 0x203, 0x204, 0x205, 0x27e]);

interface BiffRecord {
  type: number;
  data: Buffer;
}

/** The records of each substream, without those of the charts inside it. An encrypted workbook has none. */
function* sheetsOf(stream: Buffer): Iterable<BiffRecord[]> {
  const records: BiffRecord[] = [];
  for (let at = 0, depth = 0; at + 4 <= stream.length;) {
    const type = stream.readUInt16LE(at);
    const data = stream.subarray(at + 4, (at += 4 + stream.readUInt16LE(at + 2)));
    if (type === TYPE.filePass) return;
    if (type === TYPE.bof) depth++;
    else if (type === TYPE.eof && --depth === 0) yield records.splice(0);
    else if (depth === 1 && data.length >= 6) records.push({ type, data });
  }
}

const widthOf = ({ type, data }: BiffRecord) => (type === TYPE.mulRk ? Math.floor(data.length / 6) - 1 : 1);

function moveMerges(data: Buffer, grid: Grid): void {
  for (let at = 2; at + 8 <= data.length; at += 8) {
    const field = (index: number) => data.readUInt16LE(at + 2 * index);
    const [top, left, bottom, right] = grid.moved([field(0), field(2), field(1), field(3)]) ?? [0, 0, 0, 0];
    [top, bottom, left, right].forEach((to, index) => data.writeUInt16LE(Math.max(0, to), at + 2 * index));
  }
}

function closeUp(records: BiffRecord[]): boolean {
  const grid = new Grid();
  const cells = records.filter(({ type }) => CELL_TYPES.has(type));
  for (const cell of cells) {
    for (let offset = 0; offset < widthOf(cell); offset++)
      grid.add(cell.data.readUInt16LE(0), cell.data.readUInt16LE(2) + offset);
  }
  if (!grid.isSparse()) return false;

  for (const cell of cells) {
    const { type, data } = cell;
    const column = grid.columns.before(data.readUInt16LE(2));
    data.writeUInt16LE(grid.rows.before(data.readUInt16LE(0)), 0);
    data.writeUInt16LE(column, 2);
    if (type === TYPE.mulRk) data.writeUInt16LE((column + widthOf(cell) - 1) & 0xffff, data.length - 2);
  }
  for (const { type, data } of records) {
    if (type === TYPE.mergeCells) moveMerges(data, grid);
    else if (type === TYPE.dimensions) data.fill(0);
  }
  return true;
}

export function closeUpXls(bytes: Buffer): Uint8Array {
  let container;
  try {
    container = CFB.read(bytes, { type: "buffer" });
  } catch {
    // Whether it can be read is for the converter to say.
    return bytes;
  }
  const entry = CFB.find(container, "/Workbook") ?? CFB.find(container, "/Book");
  if (!entry?.content) return bytes;
  const stream = Buffer.from(entry.content);
  if (!Array.from(sheetsOf(stream), closeUp).includes(true)) return bytes;
  entry.content = stream;
  return CFB.write(container, { type: "buffer" }) as Buffer;
}
