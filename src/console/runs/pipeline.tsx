// A run's pipeline as a picture: each step stands one column after the last of those that it follows.
import type { Run } from "../api.js";
import { counted, duration, number } from "../format.js";
import { Wide } from "../parts/frame.js";
import { Icon } from "../parts/icon.js";

const [WIDTH, HEIGHT, GAP_X, GAP_Y, START] = [196, 92, 44, 18, 120];
const COUNTS = ["executed", "cached", "skipped", "failed"] as const;

interface Cell {
  column: number;
  row: number;
}

function arrange(steps: Run["steps"]): Map<string, Cell> {
  const cells = new Map<string, Cell>();
  const taken = new Set<string>();
  function place(id: string): Cell {
    const known = cells.get(id);
    if (known) return known;
    const before = (steps[id]?.after ?? []).map(place);
    const column = Math.max(0, ...before.map((cell) => cell.column + 1));
    let row = before.find((cell) => cell.column === column - 1)?.row ?? 0;
    while (taken.has(`${column} ${row}`)) row++;
    taken.add(`${column} ${row}`);
    cells.set(id, { column, row });
    return { column, row };
  }
  Object.keys(steps).forEach(place);
  return cells;
}

const left = (column: number) => START + GAP_X + column * (WIDTH + GAP_X);
const top = (row: number) => GAP_Y + row * (HEIGHT + GAP_Y);

/** A line that skips columns runs between the rows, not behind the steps. */
function line(from: Cell, to: Cell): string {
  const [x1, x2] = [left(from.column + 1) - GAP_X, left(to.column)];
  const [y1, y2] = [top(from.row) + HEIGHT / 2, top(to.row) + HEIGHT / 2];
  const bend = (x: number, a: number, b: number) =>
    `C${x + GAP_X / 2} ${a} ${x + GAP_X / 2} ${b} ${x + GAP_X} ${b}`;
  const lane = top(to.row) - GAP_Y / 2;
  const way =
    to.column - from.column > 1
      ? `${bend(x1, y1, lane)}H${x2 - GAP_X}${bend(x2 - GAP_X, lane, y2)}`
      : bend(x1, y1, y2);
  return `M${x1} ${y1}${way}`;
}

export function Pipeline({ run }: { run: Run }) {
  const cells = arrange(run.steps);
  if (cells.size === 0) return <p class="muted">No steps: this run only recorded the files.</p>;
  const placed = Object.entries(run.steps).map(([id, step]) => ({ id, step, ...cells.get(id)! }));
  const width = left(Math.max(...placed.map(({ column }) => column))) + WIDTH;
  const height = top(Math.max(...placed.map(({ row }) => row))) + HEIGHT;
  const file = { column: -1, row: 0 };

  return (
    <Wide label="The steps">
      <div class="pipeline" style={{ width: `${width}px`, height: `${height}px` }}>
        <svg width={width} height={height} aria-hidden="true">
          {placed.flatMap((to) =>
            (to.step.after.length > 0 ? to.step.after.map((id) => cells.get(id)!) : [file]).map((from) => (
              <path class={to.step.role} d={line(from, to)} />
            )),
          )}
        </svg>
        <div
          class="step start"
          style={{ left: 0, top: `${top(0)}px`, width: `${START}px`, height: `${HEIGHT}px` }}
        >
          <Icon name="file" />
          {counted(run.counts.listed, "object")}
        </div>
        {placed.map(({ id, step, column, row }) => (
          <div
            key={id}
            role="group"
            aria-label={`${step.role} ${id}, after ${step.after.join(" and ") || "the file"}`}
            class={`step ${step.role} ${step.failed > 0 ? "failing" : ""}`}
            style={{
              left: `${left(column)}px`,
              top: `${top(row)}px`,
              width: `${WIDTH}px`,
              height: `${HEIGHT}px`,
            }}
          >
            <header title={`${id}: ${step.role} of type ${step.type}`}>
              <strong>{id}</strong>
              <span class="after muted">after {step.after.join(" and ") || "the file"}</span>
              <span class="muted">{duration(step.ms)}</span>
            </header>
            <div class="counts">
              {COUNTS.map((name) => (
                <span key={name} class={step[name] === 0 ? "muted" : name}>
                  <b>{number(step[name])}</b> {name === "executed" ? "ran" : name}
                </span>
              ))}
            </div>
          </div>
        ))}
      </div>
    </Wide>
  );
}
