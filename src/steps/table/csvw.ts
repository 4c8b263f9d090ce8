// "Generating RDF from Tabular Data on the Web", for a table that has no metadata but its header.
import type { Quad, Quad_Object, Quad_Subject } from "@rdfjs/types";
import { DataFactory } from "n3";
import { PermanentError } from "../../errors.js";
import { FreshNode } from "../../pipeline/define/many-quads.js";
import { encodeName } from "../../rdf/iri.js";
import { dcterms, rdf, xsd } from "../../rdf/vocabulary.js";
import { textOf } from "../structured/empty-text.js";
import { literal } from "../structured/literal.js";
import { columnLetters, indexesIn, type Table } from "./sheet.js";

const named = (iri: string) => DataFactory.namedNode(iri);
const csvw = (name: string) => `http://www.w3.org/ns/csvw#${name}`;
const fact = (subject: Quad_Subject, predicate: string, object: Quad_Object) =>
  DataFactory.quad(subject, named(predicate), object);

/** A column's name is a variable of a URI template (RFC 6570), which has no "-" or "~". */
const nameOf = (title: string) => encodeName(title).replaceAll("-", "%2D").replaceAll("~", "%7E");

function checkDistinct({ columns, sheet }: Table): void {
  const seen = new Map<string, number>();
  for (const [index, name] of columns.entries()) {
    const earlier = seen.get(name);
    if (name && earlier !== undefined) {
      const both = [earlier, index].map((column) => columnLetters(column).toUpperCase()).join(" and ");
      const of = sheet.name === undefined ? "" : ` of the sheet ${JSON.stringify(sheet.name)}`;
      throw new PermanentError(
        "ambiguous_table",
        `the columns ${both}${of} have the same name. Rename one, or set header_row, which can be a list of lines.`,
      );
    }
    seen.set(name, index);
  }
}

export interface CsvwOptions {
  url: string;
  fileIri: string;
  standard: boolean;
  /** Whether a property's name begins with its sheet's. */
  bySheet: boolean;
}

export async function* csvwQuads(
  tables: Iterable<Table> | AsyncIterable<Table>,
  { url, fileIri, standard, bySheet }: CsvwOptions,
): AsyncIterable<Iterable<Quad>> {
  const group = new FreshNode();
  let [node, number] = [group, 0];

  function* startOf({ sheet: { name } }: Table): Iterable<Quad> {
    [node, number] = [new FreshNode(), 0];
    yield fact(group, csvw("table"), node);
    yield fact(node, rdf("type"), named(csvw("Table")));
    yield fact(node, csvw("url"), named(url));
    yield fact(node, dcterms("source"), named(fileIri));
    if (name !== undefined) yield fact(node, dcterms("title"), DataFactory.literal(name));
  }

  function* rowsOf(table: Table): Iterable<Quad> {
    const { name } = table.sheet;
    const prefix = `${url}#${bySheet && name !== undefined ? `${encodeName(name)}/` : ""}`;
    const predicates: string[] = [];
    for (const { cells, line } of table.rows) {
      const subject = new FreshNode();
      if (standard) {
        const row = new FreshNode();
        yield fact(node, csvw("row"), row);
        yield fact(row, rdf("type"), named(csvw("Row")));
        yield fact(row, csvw("rownum"), DataFactory.literal(String(++number), named(xsd("integer"))));
        yield fact(row, csvw("url"), named(`${prefix}row=${line}`));
        yield fact(row, csvw("describes"), subject);
      }
      for (const index of indexesIn(cells)) {
        const cell = cells[index];
        if (!cell) continue;
        predicates[index] ??= prefix + nameOf(table.columns[index] || `_col.${index + 1}`);
        yield fact(subject, predicates[index], literal(textOf(cell)));
      }
    }
  }

  if (standard) yield [fact(group, rdf("type"), named(csvw("TableGroup")))];
  for await (const table of tables) {
    checkDistinct(table);
    if (standard && !table.continued) yield startOf(table);
    yield rowsOf(table);
  }
}
