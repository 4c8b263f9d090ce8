import { fileIri } from "../../rdf/iri.js";
import { splitTriple, unescapeString } from "../../rdf/statement.js";
import type { Database } from "../database.js";
import { readParts } from "../tables/parts.js";
import type { FileThing } from "./things.js";

/** Values past this are left out, so that no file is too large for an output to take. */
const MAX_CHARS = 200_000;
const INTEGER = /^"(-?\d{1,15})"\^\^<http:\/\/www\.w3\.org\/2001\/XMLSchema#integer>$/;

/** The literals that these results give about their File. */
export function metadataOf(db: Database, sha256: string, resultIds: number[]): FileThing["metadata"] {
  const subject = `<${fileIri(sha256)}> `;
  const triples = new Set<string>();
  for (const id of resultIds)
    for (const part of readParts(db, id, "shared"))
      for (const statement of part)
        if (statement.startsWith(subject) && !statement.includes("\t")) triples.add(statement);

  const values = new Map<string, Set<string | number>>();
  let chars = 0;
  for (const triple of [...triples].sort()) {
    const [, predicate, object] = splitTriple(triple);
    const key = /([\w-]+)\W*>$/.exec(predicate)?.[1];
    if (!key || !object.startsWith('"') || chars + key.length + object.length > MAX_CHARS) continue;
    chars += key.length + object.length;
    const digits = INTEGER.exec(object)?.[1];
    const value = digits ? Number(digits) : unescapeString(object.slice(1, object.lastIndexOf('"')));
    values.set(key, (values.get(key) ?? new Set<string | number>()).add(value));
  }
  return Object.fromEntries(
    [...values].map(([key, [first, ...rest]]) => [key, rest.length > 0 ? [first!, ...rest] : first!]),
  );
}
