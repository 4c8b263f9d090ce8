import type { Checkpoint, Delivery, Follower, Goal, Progress } from "../follower.js";
import type { Endpoint } from "./endpoint.js";
import { mendGarbled } from "./garbled.js";
import { Marker } from "./marker.js";
import { expectTextKept, inconsistent, keepsText } from "./probe.js";
import { dataOperations } from "./update-text.js";
import { leftOut, virtuosoTakes } from "./virtuoso.js";

type Verb = "DELETE" | "INSERT";

/** A SPARQL server as a follower. Its checkpoint is in the ledger's marker, which every update moves. */
export class StoreFollower implements Follower {
  readonly name = "store";
  /** As `position` last read it, and as updates have moved it since. */
  #marker?: Marker;

  constructor(
    private readonly endpoint: Endpoint,
    private readonly dataDir: string,
    private readonly maxRequestBytes: number,
    private readonly warn?: (message: string) => void,
  ) {}

  async position(goal: Goal, signal: AbortSignal): Promise<Progress> {
    const { inStepAt, positions, namesSources, probed } = (this.#marker = await Marker.read(
      this.endpoint,
      goal,
      signal,
    ));
    const atHead = inStepAt?.seq === goal.head.seq && inStepAt.token === goal.head.token;
    // The marker is in a provenance graph, so it is still there after a source's own graph was dropped.
    const lostGraph = atHead && !(await this.#hasSamples(goal, signal));
    // An `apply` is also what probes the server.
    const sourcesChanged = !namesSources || !probed;
    return { at: lostGraph ? undefined : inStepAt, candidates: positions, sourcesChanged };
  }

  apply(delivery: Delivery, signal: AbortSignal): Promise<void> {
    return this.#send(delivery, signal);
  }

  /** Drops no graph, since other programs may write to ours. */
  reset(delivery: Delivery, signal: AbortSignal): Promise<void> {
    return this.#send(delivery, signal, { ...delivery.goal.head, complete: false });
  }

  inconsistent(): Error {
    return inconsistent();
  }

  /** Before the first update that this version sends: probes the server, and mends what an earlier version garbled. */
  async #firstContact(goal: Goal, { positions }: Marker, signal: AbortSignal): Promise<void> {
    const { endpoint, dataDir, maxRequestBytes } = this;
    const place = Marker.placeOf(goal);
    await expectTextKept(endpoint, place, signal);
    if (positions.length > 0 && !(await keepsText(endpoint, place, signal, { charset: false })))
      await mendGarbled({ endpoint, dataDir, maxRequestBytes }, positions, signal);
  }

  #takes(line: string): boolean {
    return !this.endpoint.isVirtuoso || virtuosoTakes(line);
  }

  async #hasSamples(goal: Goal, signal: AbortSignal): Promise<boolean> {
    const samples = goal.samples.filter(({ triple }) => this.#takes(triple));
    if (samples.length === 0) return true;
    const patterns = samples.map(({ graph, triple }) => `GRAPH <${graph}> { ${triple} }`);
    return (await this.endpoint.select(`SELECT (1 AS ?found) { ${patterns.join(" ")} }`, signal)).length > 0;
  }

  /** Sends requests of bounded size. The last one moves the marker to `end`, or else to the last batch's checkpoint. */
  async #send({ goal, from, batches }: Delivery, signal: AbortSignal, end?: Checkpoint): Promise<void> {
    const marker = this.#marker!;
    marker.describe(goal);
    if (!marker.probed) await this.#firstContact(goal, marker, signal);
    // For a quad that changes twice within a request, the later change wins.
    const pending = new Map<string, Verb>();
    let bytes = 0;
    let reached = from;
    let untaken = 0;

    const flush = async () => {
      const data = (["DELETE", "INSERT"] as const).flatMap((verb) =>
        dataOperations(
          verb,
          [...pending].filter((entry) => entry[1] === verb).map(([line]) => line),
        ),
      );
      pending.clear();
      bytes = 0;
      // The marker goes last, in case the server applies only the first part of a request.
      await this.endpoint.update([...data, ...marker.moveTo(reached)].join(" ;\n"), signal);
    };
    const put = async (lines: string[], verb: Verb) => {
      for (const line of lines) {
        if (!this.#takes(line)) {
          if (verb === "INSERT") untaken++;
          continue;
        }
        const size = Buffer.byteLength(line);
        if (bytes > 0 && bytes + size > this.maxRequestBytes) await flush();
        pending.set(line, verb);
        bytes += size;
      }
    };

    for (const { removed, added, checkpoint } of batches) {
      await put(removed, "DELETE");
      await put(added, "INSERT");
      reached = checkpoint;
    }
    reached = end ?? reached;
    await flush();
    if (untaken > 0) this.warn?.(leftOut(untaken));
  }
}
