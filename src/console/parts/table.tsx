import type { ComponentChildren } from "preact";
import { Wide } from "./frame.js";

export interface Column<Row> {
  title: string;
  /** "numeric" aligns it right, and "optional" leaves it out of a narrow window. */
  look?: string;
  cell: (row: Row) => ComponentChildren;
}

interface Props<Row> {
  label: string;
  columns: Column<Row>[];
  rows: Row[];
  keyOf?: (row: Row) => string;
}

export function Table<Row>({ label, columns, rows, keyOf }: Props<Row>) {
  return (
    <Wide label={label}>
      <table>
        <thead>
          <tr>
            {columns.map(({ title, look }) => (
              <th class={look}>{title}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr key={keyOf?.(row)}>
              {columns.map(({ cell, look }) => (
                <td class={look}>{cell(row)}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </Wide>
  );
}
