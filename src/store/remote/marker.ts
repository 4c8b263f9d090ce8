// A ledger's marker says how much of its change log a store has received.
//
// Each update deletes the checkpoint that the update before it wrote, and inserts a new one. If the store was
// restored from a backup between two updates, or an update arrived late, a second checkpoint remains. If the store
// was wiped, the update adds a checkpoint "lost". So the store is in step only if it has exactly one checkpoint,
// and that one is complete.
import { randomBytes } from "node:crypto";
import { DEFAULT_GRAPH } from "../../config/schema.js";
import type { Position } from "../../ledger/graph/graph-view.js";
import { encodeName, provenanceGraph } from "../../rdf/iri.js";
import { nquad, stringTerm } from "../../rdf/statement.js";
import { qm, rdf } from "../../rdf/vocabulary.js";
import type { Checkpoint, Goal } from "../follower.js";
import type { Endpoint } from "./endpoint.js";
import type { ProbePlace } from "./probe.js";
import { dataOperations } from "./update-text.js";

const LEDGER = "urn:quadmill:ledger:";
const CHECKPOINT = `<${qm("checkpoint")}>`;
/** Starts the last word of a checkpoint, if the store passed the probe before it was written. */
const PROBED = "probed_";

const markerOf = (ledgerId: string) => `<${LEDGER}${encodeName(ledgerId)}>`;

export const isMarkerQuad = (line: string): boolean => line.startsWith(`<${LEDGER}`);

export const dropMarker = (ledgerId: string): string =>
  `DELETE WHERE { GRAPH ?g { ${markerOf(ledgerId)} ?p ?o } }`;

export async function ledgersNaming(
  endpoint: Endpoint,
  { root, graph }: { root: string; graph: string },
  signal: AbortSignal,
): Promise<string[]> {
  const pattern = `?ledger <${qm("root")}> <${root}> ; <${qm("graph")}> <${graph}>`;
  return ledgersWhere(endpoint, `GRAPH <${provenanceGraph(graph)}> { ${pattern} }`, signal);
}

/** The ledgers that write to this graph, for a source or for a rule. */
export const ledgersClaiming = (endpoint: Endpoint, graph: string, signal: AbortSignal): Promise<string[]> =>
  ledgersWhere(
    endpoint,
    `GRAPH ?g { { ?ledger <${qm("graph")}> <${graph}> } UNION { ?ledger <${qm("ruleGraph")}> <${graph}> } }`,
    signal,
  );

async function ledgersWhere(endpoint: Endpoint, pattern: string, signal: AbortSignal): Promise<string[]> {
  const rows = await endpoint.select(`SELECT DISTINCT ?ledger { ${pattern} }`, signal);
  return rows
    .flatMap(({ ledger }) =>
      ledger?.startsWith(LEDGER) ? [decodeURIComponent(ledger.slice(LEDGER.length))] : [],
    )
    .sort();
}

export class Marker {
  readonly #subject: string;
  /** In the provenance graph of each source's graph, the marker names that graph, its sources' roots and the rules' graphs. */
  readonly #facts = new Set<string>();
  #graphs: string[] = [];
  #found: string[] = [];
  #checkpoints: string[] = [];

  private constructor(goal: Goal) {
    this.#subject = markerOf(goal.ledgerId);
    this.describe(goal);
  }

  /** Sets what the next update will say of the ledger. */
  describe({ sources, graphs, ruleGraphs }: Goal): void {
    this.#graphs = [...new Set([...sources.map(({ graph }) => graph), ...graphs])];
    if (this.#graphs.length === 0) this.#graphs.push(DEFAULT_GRAPH);
    this.#facts.clear();
    for (const graph of this.#graphs) {
      this.#facts.add(this.#line(rdf("type"), `<${qm("Ledger")}>`, graph));
      this.#facts.add(this.#line(qm("graph"), `<${graph}>`, graph));
      for (const owned of ruleGraphs) this.#facts.add(this.#line(qm("ruleGraph"), `<${owned}>`, graph));
    }
    for (const { root, graph } of sources) this.#facts.add(this.#line(qm("root"), `<${root}>`, graph));
  }

  static placeOf(goal: Goal): ProbePlace {
    const marker = new Marker(goal);
    return { subject: marker.#subject, graph: marker.#home };
  }

  static async read(endpoint: Endpoint, goal: Goal, signal: AbortSignal): Promise<Marker> {
    const marker = new Marker(goal);
    const rows = await endpoint.select(`SELECT ?g ?p ?o { GRAPH ?g { ${marker.#subject} ?p ?o } }`, signal);
    const isCheckpoint = ({ p }: Record<string, string>) => p === qm("checkpoint");
    marker.#checkpoints = [...new Set(rows.filter(isCheckpoint).map(({ o }) => o ?? ""))];
    marker.#found = rows
      .filter((row) => !isCheckpoint(row))
      .map(({ g, p, o }) => nquad(`${marker.#subject} <${p}> <${o}>`, g ?? ""));
    return marker;
  }

  /** Whether the store is known to keep text. Not at first contact, after a wipe, or if an earlier version wrote last. */
  get probed(): boolean {
    const written = this.#checkpoints.filter(decode);
    return written.length > 0 && written.every((text) => text.split(" ").at(-1)?.startsWith(PROBED));
  }

  get #home(): string {
    return provenanceGraph(this.#graphs[0] ?? DEFAULT_GRAPH);
  }

  /** Every position that the store may be at, oldest first. */
  get positions(): Checkpoint[] {
    return this.#checkpoints.flatMap((text) => decode(text) ?? []).sort((a, b) => a.seq - b.seq);
  }

  /** The store's position, if it has exactly what the ledger had there. */
  get inStepAt(): Position | undefined {
    const [only] = this.positions;
    return this.#checkpoints.length === 1 && only?.complete
      ? { seq: only.seq, token: only.token }
      : undefined;
  }

  /** Whether the marker that was read from the store names the ledger's current sources. */
  get namesSources(): boolean {
    return this.#found.length === this.#facts.size && this.#found.every((line) => this.#facts.has(line));
  }

  /** The operations that move the marker, to go at the end of an update. */
  moveTo({ seq, token, complete }: Checkpoint): string[] {
    const text = [
      seq,
      encodeName(token),
      complete ? "complete" : "filling",
      PROBED + randomBytes(8).toString("hex"),
    ].join(" ");
    const previous = this.#checkpoints;
    this.#checkpoints = [text];
    const checkpoints = this.#graphs.map((graph) => this.#line(qm("checkpoint"), stringTerm(text), graph));
    // Not FILTER NOT EXISTS: in a pattern with nothing else, Virtuoso takes it for true.
    const noteLoss =
      `INSERT { GRAPH <${this.#home}> { ${this.#subject} ${CHECKPOINT} "lost" } } ` +
      `WHERE { { SELECT (COUNT(*) AS ?n) { GRAPH ?g { ${this.#subject} ${CHECKPOINT} ?any } } } FILTER (?n = 0) }`;
    const marker = `GRAPH ?g { ${this.#subject} ?p ?o }`;
    const expected = [`?p != ${CHECKPOINT}`, ...previous.map((value) => `STR(?o) = ${stringTerm(value)}`)];
    return [
      ...(previous.length > 0 ? [noteLoss] : []),
      `DELETE { ${marker} } WHERE { ${marker} FILTER (${expected.join(" || ")}) }`,
      ...dataOperations("INSERT", [...this.#facts, ...checkpoints]),
    ];
  }

  #line(predicate: string, object: string, graph: string): string {
    return nquad(`${this.#subject} <${predicate}> ${object}`, provenanceGraph(graph));
  }
}

function decode(text: string): Checkpoint | undefined {
  const match = /^(\d+) (\S*) (complete|filling) \w+$/.exec(text);
  if (!match) return undefined;
  return {
    seq: Number(match[1]),
    token: decodeURIComponent(match[2] ?? ""),
    complete: match[3] === "complete",
  };
}
