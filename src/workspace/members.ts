// Takes an object's file through its pipeline, and then each file that is inside it.
import type { Member } from "../ledger/tables/members.js";
import type { CompiledPipeline } from "../pipeline/compile/compiled.js";
import type { Outcome, PipelineFile } from "../pipeline/contract.js";
import type { Unread } from "../pipeline/define/unread.js";
import { typeOfName } from "../steps/media-type/names.js";
import { type Limits, type ListedMember, type MemberList, overLimit } from "../steps/unpack/value.js";
import { MEMORY_BYTES } from "./content.js";
import { Extraction } from "./extraction.js";
import { inParallel } from "./in-parallel.js";
import type { Spool } from "./spool.js";

/** How many members of one container have their bytes at hand at once. */
const BATCH_MEMBERS = 16;
const BATCH_BYTES = 64 * MEMORY_BYTES;

export interface Visit {
  sha256: string;
  /** As it may be shown. */
  key: string;
  outcomes: Outcome[];
  /** Not set for the object's own file. */
  member?: Member;
}

export interface Walk {
  pipeline: CompiledPipeline;
  spool: Spool;
  signal: AbortSignal;
  /** As a runner's. */
  run(file: PipelineFile): Promise<Outcome[]>;
  /** Called once for each file, a container before its members. */
  visit(visit: Visit): void;
  /** Called before the first member, when no step is running. */
  beforeMembers?(): Promise<void>;
}

export const walkMembers = (file: PipelineFile, walk: Walk): Promise<void> =>
  new Walker(file, walk).process(file);

const shownKeyOf = ({ key, member }: PipelineFile) => member?.shownKey ?? key;

class Walker {
  #limits?: Limits;
  readonly #used = { members: 0, bytes: 0 };
  /** Once a limit is reached, no further container is opened: even listing one may take long. */
  #exhausted?: Unread;

  constructor(
    private readonly root: PipelineFile,
    private readonly walk: Walk,
  ) {}

  async process(file: PipelineFile, member?: Member): Promise<void> {
    const { walk } = this;
    const tooDeep = this.#limits && file.member!.containers.length >= this.#limits.depth;
    const sealed = tooDeep ? overLimit("depth", this.#limits!) : this.#exhausted;
    let outcomes = await walk.run({ ...file, sealed });
    let inside = this.#membersOf(file, outcomes);
    if (!this.#admit(inside, outcomes)) {
      outcomes = await walk.run({ ...file, sealed: this.#exhausted });
      inside = [];
    }
    walk.visit({ sha256: file.sha256, key: shownKeyOf(file), outcomes, member });
    if (inside.length === 0) return;
    if (!member) await walk.beforeMembers?.();
    await this.#processAll(file, inside);
  }

  async #processAll(container: PipelineFile, inside: Inside[]): Promise<void> {
    const { pipeline, spool, signal } = this.walk;
    const extraction = new Extraction(container, spool, signal);
    const process = ({ listed, file }: Inside) => {
      const { sha256, size, mediaType, position } = listed;
      const suffix = file.member!.shownKey.slice(this.root.key.length);
      const member = { sha256, size, mediaType, position, suffix, container: container.sha256 };
      return this.process({ ...file, content: () => extraction.get(listed) }, member);
    };
    const opens = ({ file }: Inside) => pipeline.nodes.some((step) => step.unpacks && step.applies(file));
    try {
      for (const batch of batchesOf(inside)) {
        await extraction.turnTo(batch.map(({ listed }) => listed));
        // Containers go one at a time, so that a limit always stops at the same one.
        const lanes = [batch.filter(opens), ...batch.filter((each) => !opens(each)).map((each) => [each])];
        await inParallel(lanes, lanes.length, (lane) => inParallel(lane, 1, process));
      }
    } finally {
      await extraction.dispose();
    }
  }

  #membersOf(container: PipelineFile, outcomes: Outcome[]): Inside[] {
    // By id, since the order of declaration is no part of a pipeline's identity.
    const [json] = outcomes
      .filter(({ members, published }) => members && published)
      .sort((a, b) => (a.node.id < b.node.id ? -1 : 1))
      .map(({ members }) => members);
    if (json === undefined) return [];
    const { members, limits } = JSON.parse(json) as MemberList;
    this.#limits ??= limits;
    const { nodes } = this.walk.pipeline;
    const readText = outcomes.some(({ node, status }) => node.type === "text" && status !== "skipped");
    const cleaned = nodes.some((step) => step.deidentifies && step.covers(container));

    return members.flatMap((listed) => {
      const file = memberFile(container, listed, this.walk.pipeline);
      if (!listed.hasText || !readText) return { listed, file };
      // Another step would publish what was taken out of that text.
      if (cleaned) return [];
      // Its text is in the graph as its e-mail's, so it is a member only for another step that asks for its type.
      file.member!.withoutText = true;
      const asks = nodes.some((step) => step.role === "step" && step.accepts && step.applies(file));
      return asks ? { listed, file } : [];
    });
  }

  /** Counts the members towards the object's limits. False if they go past one. */
  #admit(inside: Inside[], outcomes: Outcome[]): boolean {
    const [limits, used] = [this.#limits, this.#used];
    if (!limits) return true;
    const refused = outcomes.find(({ node, failure }) => node.unpacks && failure?.code === "over_limit");
    if (refused) {
      const message = "a container before it went past a limit of the unpack step. Raise that to read both.";
      this.#exhausted = { code: "over_limit", message };
    }
    if (inside.length === 0) return true;
    used.members += inside.length;
    for (const { listed } of inside) used.bytes += listed.size;
    const over = (["members", "bytes"] as const).find((limit) => used[limit] > limits[limit]);
    if (over) this.#exhausted = overLimit(over, limits);
    return !over;
  }
}

interface Inside {
  listed: ListedMember;
  file: Omit<PipelineFile, "content">;
}

function memberFile(
  container: PipelineFile,
  listed: ListedMember,
  { nodes }: CompiledPipeline,
): Inside["file"] {
  const { sha256, size, mediaType, position } = listed;
  const { metadata, forgiveTimeout } = container;
  const name =
    listed.name || container.key.slice(container.key.lastIndexOf("/") + 1).replace(/(?<=.)\.gz$/is, "");
  const key = `${container.key}!/${name}`;
  const member = { containers: [...(container.member?.containers ?? []), container.key], shownKey: key };

  const numbered =
    shownKeyOf(container) !== container.key ||
    nodes.some((step) => step.deidentifies && (step.covers(container) || step.covers({ key, member })));
  // Only an extension that is known: any other may be part of a name.
  const extension = typeOfName(name) ? name.slice(name.lastIndexOf(".")).toLowerCase() : "";
  if (numbered) member.shownKey = `${shownKeyOf(container)}!/${position}${extension}`;
  return { sha256, size, mediaType, key, metadata, forgiveTimeout, member };
}

function* batchesOf(inside: Inside[]): Generator<Inside[]> {
  let [batch, bytes] = [[] as Inside[], 0];
  for (const each of inside) {
    if (batch.length === BATCH_MEMBERS || (batch.length > 0 && bytes + each.listed.size > BATCH_BYTES)) {
      yield batch;
      [batch, bytes] = [[], 0];
    }
    batch.push(each);
    bytes += each.listed.size;
  }
  yield batch;
}
