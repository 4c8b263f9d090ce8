// Runs a mapping on records: the rows of a table, or the elements of an XML file.
import { readFile } from "node:fs/promises";
import type { Quad, Term } from "@rdfjs/types";
import { DataFactory, Parser } from "n3";
import oxigraph from "oxigraph";
import { messageOf } from "../../../errors.js";
import { FreshNode } from "../../../pipeline/define/many-quads.js";
import type { StepFile } from "../../../pipeline/define/step.js";
import { stringTerm } from "../../../rdf/statement.js";
import { decode } from "../../text/decode.js";
import { textOf } from "../empty-text.js";
import type { Omissions } from "../omissions.js";
import { compileMapping, LOST, type Mapping, type Query } from "./compile.js";
import { integer, type Value } from "./direct-expression.js";
import { type Casting, OWN } from "./functions.js";
import { partsOf } from "./splits.js";

const BATCH_ROWS = 500;
/** Each row is compared with each part of its batch. */
const BATCH_ROWS_TO_SPLIT = 40;

/** A variable's text: "" if the record leaves it empty, and undefined if the file has nothing of that name. */
export type Values = (name: string) => string | undefined;

export interface MappedRecord {
  /** Where it is, for messages. */
  place(): string;
  sheet?: string;
  /** Among the records of its file or sheet, from 1. */
  number: number;
  /** A table's row has one set of values. An element that has repeated children has several. */
  valuesFor(query: Query): Values[];
}

interface Row {
  record: MappedRecord;
  values: Values;
}

/** It stays empty: the rows are in the query. */
const store = new oxigraph.Store();

function construct(query: string): Quad[] {
  const triples = store.query(query, { results_format: "application/n-triples" }) as string;
  return new Parser({ format: "N-Triples", blankNodePrefix: "" }).parse(triples);
}

const valuesBlock = (names: string[], rows: string[][]) =>
  `VALUES (${names.map((name) => `?${name}`).join(" ")}) { ${rows.map((terms) => `(${terms.join(" ")})`).join("\n")} }`;

export async function readMapping(path: string, base: string, casting: Casting = {}): Promise<Mapping> {
  return compileMapping(decode(await readFile(path)), base, casting);
}

/** Oxigraph reports an unknown function only when it runs the query. */
export async function checkMapping(path: string): Promise<void> {
  try {
    for (const query of (await readMapping(path, "quadmill://file/")).queries) {
      const row = query.inputs.map(() => '""');
      construct(query.text(valuesBlock(query.inputs, [row]), []));
    }
  } catch (error) {
    const message = messageOf(error).replace(/\n.*\n-*\^\nExpecting.*, got/s, " unexpected");
    throw new Error(`${path}: ${message}`, { cause: error });
  }
}

function valueOf({ record, values }: Row, name: string, file: StepFile): Value {
  const text = values(name) ?? (name === "SHEET" ? record.sheet : undefined);
  if (text) return textOf(text).toWellFormed();
  if (text === undefined && name === "ROWNUM") return integer(record.number);
  return text === undefined && name === "FILE" ? DataFactory.namedNode(file.iri) : undefined;
}

function termOf(row: Row, name: string, file: StepFile): string {
  if (name === `${OWN}row`)
    return stringTerm(`${file.sha256} ${row.record.sheet ?? ""} ${row.record.number}`);
  const value = valueOf(row, name, file);
  if (typeof value === "string") return stringTerm(value);
  return typeof value !== "object"
    ? "UNDEF"
    : value.termType === "Literal"
      ? value.value
      : `<${value.value}>`;
}

/** Gives the rows that are left for Oxigraph, and the quads of the others. */
function runDirectly({ direct }: Query, rows: Row[], file: StepFile): { quads: Quad[]; left: Row[] } {
  if (!direct) return { quads: [], left: rows };
  const quads: Quad[] = [];
  const left = rows.filter((row) => !direct.run((name) => valueOf(row, name, file), quads));
  // Blank nodes are numbered as they appear, so their rows must stay in order.
  return left.length > 0 && direct.hasBlankNodes ? { quads: [], left: rows } : { quads, left };
}

/** No blank node is in two batches, so its label is forgotten with its batch. */
function withFreshNodes(quads: Quad[], nodes: Map<string, FreshNode>): Quad[] {
  function fresh<T extends Term>(term: T): T | FreshNode {
    if (term.termType !== "BlankNode") return term;
    if (!nodes.has(term.value)) nodes.set(term.value, new FreshNode());
    return nodes.get(term.value)!;
  }
  return quads.map(({ subject, predicate, object }) =>
    DataFactory.quad(fresh(subject), predicate, fresh(object)),
  );
}

function run(query: Query, rows: Row[], file: StepFile): Quad[] {
  const names = query.inputs.filter((name) => name !== `${OWN}index`);
  const parts = query.splits.map((split) => {
    const { column, target } = split;
    const pairs = rows.flatMap(({ values }, index) =>
      partsOf(textOf(values(column) ?? ""), split).map((part) => [`${index}`, stringTerm(part)]),
    );
    const owner = `${OWN}index_of_${target}`;
    return `${valuesBlock([owner, target], pairs)} FILTER(?${owner} = ?${OWN}index)`;
  });
  const terms = rows.map((row, index) => [`${index}`, ...names.map((name) => termOf(row, name, file))]);
  return construct(query.text(valuesBlock([`${OWN}index`, ...names], terms), parts));
}

export function* mapRecords(
  records: Iterable<MappedRecord>,
  { queries }: Mapping,
  file: StepFile,
  omissions: Omissions,
): Iterable<Quad[]> {
  const size = queries.some(({ splits }) => splits.length > 0) ? BATCH_ROWS_TO_SPLIT : BATCH_ROWS;

  /** A record that would lose a value in any query gives nothing in all of them. */
  function mapBatch(batch: MappedRecord[]): Quad[][] {
    const losses = new Map<MappedRecord, string>();
    const output: Quad[][] = [];
    const nodes = new Map<string, FreshNode>();
    for (const query of queries) {
      const all = batch.flatMap((record) => record.valuesFor(query).map((values) => ({ record, values })));
      for (let start = 0; start < all.length; start += size) {
        const { quads: done, left } = runDirectly(query, all.slice(start, start + size), file);
        const quads = left.length > 0 ? withFreshNodes(run(query, left, file), nodes) : [];
        output.push(done, quads);
        for (const { subject, predicate, object } of quads) {
          if (subject.value !== LOST) continue;
          const { record } = left[Number(object.value)]!;
          if (!losses.has(record))
            losses.set(record, query.losses[Number(predicate.value.slice(LOST.length))]!);
        }
      }
    }
    if (losses.size === 0) return output;
    for (const record of batch) {
      const message = losses.get(record);
      if (message) omissions.badRow(record.place(), { code: "invalid_value", message });
    }
    return mapBatch(batch.filter((record) => !losses.has(record)));
  }

  const batch: MappedRecord[] = [];
  for (const record of records) if (batch.push(record) === size) yield* mapBatch(batch.splice(0));
  yield* mapBatch(batch);
}
