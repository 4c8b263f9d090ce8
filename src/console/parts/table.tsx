import type { ComponentChildren } from "preact";
import { hereWith } from "../route.js";
import { Wide } from "./frame.js";

export interface Column<Row> {
  title: string;
  /** "numeric" aligns it right, and "optional" leaves it out of a narrow window. */
  look?: string;
  /** Makes its title a link that sets the parameter `sort` to this, and then to its reverse. "-size" is largest first. */
  sort?: string;
  cell: (row: Row) => ComponentChildren;
}

interface Props<Row> {
  label: string;
  columns: Column<Row>[];
  rows: Row[];
  keyOf?: (row: Row) => string;
  /** The order that the rows are in, as a column's `sort` or its reverse. */
  sorted?: string;
}

const reversed = (sort: string) => (sort.startsWith("-") ? sort.slice(1) : `-${sort}`);

function Title({ title, look, sort, sorted }: Omit<Column<never>, "cell"> & { sorted?: string }) {
  if (!sort) return <th class={look}>{title}</th>;
  const inUse = sorted === sort || sorted === reversed(sort);
  return (
    <th class={look} aria-sort={inUse ? (sorted.startsWith("-") ? "descending" : "ascending") : undefined}>
      <a href={hereWith({ sort: inUse ? reversed(sorted) : sort })}>{title}</a>
    </th>
  );
}

export function Table<Row>({ label, columns, rows, keyOf, sorted }: Props<Row>) {
  return (
    <Wide label={label}>
      <table>
        <thead>
          <tr>
            {columns.map((column) => (
              <Title {...column} sorted={sorted} />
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
