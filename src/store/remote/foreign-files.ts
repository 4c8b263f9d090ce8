import { iriProblem } from "../../rdf/iri-check.js";
import { nquad, stringTerm } from "../../rdf/statement.js";
import { doc, rdf } from "../../rdf/vocabulary.js";
import { goalOf } from "../feed.js";
import { withView } from "../with-view.js";
import type { Endpoint } from "./endpoint.js";
import { Marker } from "./marker.js";

const HASHES_IN_A_QUERY = 500;
/** Our Files, and the names that we give to an RDF file's blank nodes and relative IRIs. */
const OURS = /^(?:urn:sha256:|urn:quadmill:|quadmill:)/;

interface Candidate {
  sha256: string;
  iri: string;
}

export async function foreignFiles(
  { endpoint, dataDir }: { endpoint: Endpoint; dataDir: string },
  graph: string,
  hashes: readonly string[],
  signal: AbortSignal,
): Promise<Map<string, string>> {
  const suspects = await candidates(endpoint, graph, hashes, signal);
  if (suspects.length === 0) return new Map();

  // A triple that we imported stays in the store until its retraction is published, and must not be taken for
  // another program's. So read the marker, then the store, then the ledger: in that order, each such triple is
  // either still asserted, or retracted in the log after the marker.
  const marker = await Marker.read(endpoint, withView(dataDir, goalOf), signal);
  const found = await candidates(endpoint, graph, [...new Set(suspects.map(({ sha256 }) => sha256))], signal);
  return withView(dataDir, (view) => {
    const asked = new Set(found.flatMap(triplesOf).map((triple) => nquad(triple, graph)));
    const retracted = new Set<string>();
    for (const position of marker.positions) {
      for (const { removed } of view.changesAfter(position) ?? []) {
        for (const line of removed) if (asked.has(line)) retracted.add(line);
      }
    }
    const isOurs = (triple: string) => view.imports(triple, graph) || retracted.has(nquad(triple, graph));
    const files = new Map<string, string>();
    for (const candidate of found) {
      if (!files.has(candidate.sha256) && !triplesOf(candidate).some(isOurs)) {
        files.set(candidate.sha256, candidate.iri);
      }
    }
    return files;
  });
}

const triplesOf = ({ sha256, iri }: Candidate) => [
  `<${iri}> <${doc("sha256")}> ${stringTerm(sha256)}`,
  `<${iri}> <${rdf("type")}> <${doc("File")}>`,
];

/** In IRI order, so that the choice between two Files with one hash is always the same. */
async function candidates(
  endpoint: Endpoint,
  graph: string,
  hashes: readonly string[],
  signal: AbortSignal,
): Promise<Candidate[]> {
  const found: Candidate[] = [];
  for (let start = 0; start < hashes.length; start += HASHES_IN_A_QUERY) {
    const values = hashes.slice(start, start + HASHES_IN_A_QUERY).map(stringTerm);
    // The type is tested in a filter: as a second pattern, a planner may start from it and scan every File.
    const rows = await endpoint.select(
      `SELECT ?sha256 ?iri { GRAPH <${graph}> { VALUES ?sha256 { ${values.join(" ")} } ` +
        `?iri <${doc("sha256")}> ?sha256 FILTER (isIRI(?iri) && EXISTS { ?iri a <${doc("File")}> }) } }`,
      signal,
    );
    for (const { sha256, iri } of rows) {
      if (sha256 && iri && !OURS.test(iri) && !iriProblem(iri)) found.push({ sha256, iri });
    }
  }
  return found.sort((a, b) => (a.iri < b.iri ? -1 : 1));
}
