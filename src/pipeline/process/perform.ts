// Runs one step or guard on one file, in whichever process this is, and checks what it gives.
import type { Quad } from "@rdfjs/types";
import { messageOf, PermanentError } from "../../errors.js";
import { type BlankNodeNamer, parseStatements, toStatement } from "../../rdf/canonical.js";
import { blankNodeIri } from "../../rdf/iri.js";
import { splitStatement } from "../../rdf/statement.js";
import type { Role } from "../define/describe.js";
import type { Used, Work } from "../executor.js";
import { failureOf } from "../failure.js";
import type { Definition, GuardDefinition } from "../define/guard.js";
import { FreshNode, QuadBatches } from "../define/many-quads.js";
import { sha256 } from "../hash.js";
import { isOutputLimit, OutputLimit, permanentIfTooLarge } from "./output-limit.js";
import type { Params } from "../define/params.js";
import type { Ask } from "../define/questions.js";
import type { StepFailure } from "../results.js";
import { readSpooled, Spool, type Spooled } from "./spool.js";
import type { StepDefinition, StepOutput } from "../define/step.js";
import { NotRead, type Unread, UnreadList } from "../define/unread.js";
import { stepFile } from "./step-file.js";
import { watchInputs } from "./watch-inputs.js";

/** What a running step may ask of the process that owns the task. */
export interface Host {
  content(): Promise<Uint8Array | { path: string }>;
  guarded(): Promise<Spooled>;
  /** A path for a new file, which the host will remove. */
  tempPath(): Promise<string>;
  ask: Ask;
}

/** All that `perform` needs to know of one step on one file, as plain data. */
export interface Invocation extends Work {
  id: string;
  role: Role;
  maxOutputBytes?: number;
}

export interface Performed {
  used: Used;
  failure?: StepFailure;
  value?: string;
  unread?: Unread[];
  statements?: Spooled;
}

/** Never rejects. */
export async function perform(
  definition: Definition,
  params: Params,
  invocation: Invocation,
  host: Host,
  signal: AbortSignal,
  /** The files of a plug-in. */
  sources: readonly string[] = [],
): Promise<Performed> {
  const used = { id: false, inputNames: false, reservedGraphs: false };
  try {
    const file = stepFile(invocation.file, () => host.content());
    const inputs = Object.fromEntries(
      invocation.inputs.map(([name, json]) => [name, JSON.parse(json) as unknown]),
    );
    if (invocation.role === "guard") {
      const quads = () => guardedQuads(host);
      const found = await (definition as GuardDefinition).inspect({
        file,
        value: inputs.value,
        quads,
        params,
        signal,
      });
      return { used, value: JSON.stringify(checkedViolations(found ?? [])) };
    }
    const unread = new UnreadList();
    const returned = await (definition as StepDefinition).run({
      get id() {
        used.id = true;
        return invocation.id;
      },
      inputs: invocation.inputs.length > 0 ? watchInputs(inputs, () => (used.inputNames = true)) : inputs,
      quads: () => quadsBefore(definition, params, host),
      tempPath: () => host.tempPath(),
      ...{ file, params, signal, unread: unread.add, warn: unread.warn, ask: host.ask },
    });
    const output = checkedOutput(returned ?? {});
    const limit = new OutputLimit(invocation.file, invocation.maxOutputBytes);
    const statements = output.quads
      ? await spoolQuads(output.quads, invocation, used, limit, host, signal)
      : undefined;
    // After the quads, since a generator may fill in the value as it goes.
    return { used, statements, value: toJson(output.value, limit), unread: unread.all() };
  } catch (error) {
    if (error instanceof NotRead) return { used, unread: [{ code: error.code, message: error.message }] };
    return { used, failure: failureOf(permanentIfTooLarge(error), sources) };
  }
}

async function* quadsBefore({ takes }: Definition, params: Params, host: Host): AsyncIterable<Quad[]> {
  if (!(typeof takes === "function" ? takes(params) : takes)?.includes("quads"))
    throw new PermanentError(
      "undeclared_read",
      'the step called quads(), so its definition needs takes: ["quads"].',
    );
  for await (const batch of readSpooled(await host.guarded())) yield parseStatements(batch);
}

async function guardedQuads(host: Host): Promise<Quad[]> {
  const batches = [];
  for await (const batch of readSpooled(await host.guarded())) batches.push(parseStatements(batch));
  return batches.flat();
}

function checkedViolations(found: unknown): unknown[] {
  if (Array.isArray(found) && found.every((message) => typeof message === "string")) return found;
  throw new PermanentError("invalid_output", "a guard must return a list of messages, or nothing.");
}

function checkedOutput(output: unknown): StepOutput {
  const plain = Object.prototype.toString.call(output) === "[object Object]" && !isIterable(output);
  if (!plain || Object.keys(output as object).some((key) => key !== "value" && key !== "quads")) {
    throw new PermanentError(
      "invalid_output",
      "a step must return { value, quads }, either of them, or nothing.",
    );
  }
  const { quads } = output as StepOutput;
  if (quads == null || isIterable(quads)) return output as StepOutput;
  throw new PermanentError("invalid_output", "a step's quads must be an array or another iterable of quads.");
}

const isIterable = (value: unknown) =>
  typeof value === "object" && value !== null && (Symbol.iterator in value || Symbol.asyncIterator in value);

function toJson(value: unknown, limit: OutputLimit): string | undefined {
  try {
    return JSON.stringify(value, function (this: unknown, key, member: unknown) {
      limit.countMember(Array.isArray(this) ? "" : key, member);
      return refuseOpaque(member);
    });
  } catch (error) {
    if (isOutputLimit(error)) throw error;
    throw new PermanentError("invalid_output", `the step's value is not JSON: ${messageOf(error)}`);
  }
}

/** Refuses what JSON would turn into an empty object: a Set, a Map, or a promise that was not awaited. */
function refuseOpaque(value: unknown): unknown {
  if (typeof value !== "object" || value === null || Array.isArray(value)) return value;
  const kind = Object.prototype.toString.call(value).slice("[object ".length, -1);
  if (kind === "Object") return value;
  throw new Error(`it holds a ${kind}. Give plain objects, arrays, strings, numbers and booleans.`);
}

function spoolQuads(
  quads: Iterable<Quad> | AsyncIterable<Quad>,
  invocation: Invocation,
  used: Used,
  limit: OutputLimit,
  host: Host,
  signal: AbortSignal,
): Promise<Spooled> {
  const blankNode = blankNodeNamer(invocation, used);
  const spool = new Spool(() => {
    signal.throwIfAborted();
    return host.tempPath();
  });
  const add = (quad: Quad) => {
    const statement = toStatement(quad, blankNode);
    limit.countStatement(statement);
    const { triple, graph } = splitStatement(statement);
    if (graph === undefined) return spool.add(statement);
    used.reservedGraphs = true;
    return spool.add(invocation.reservedGraphs.includes(graph) ? triple : statement);
  };
  const flush = async () => {
    await spool.flush();
    signal.throwIfAborted();
  };
  return spool.fill(async () => {
    if (quads instanceof QuadBatches) {
      for await (const batch of quads.batches) for (const quad of batch) if (!add(quad)) await flush();
    } else if (Symbol.asyncIterator in quads) {
      for await (const quad of quads) if (!add(quad)) await flush();
    } else {
      for (const quad of quads) if (!add(quad)) await flush();
    }
  });
}

/**
 * Numbers blank nodes in order of appearance, because parsers' labels differ from run to run. Each number has
 * a prefix of 15 digits that keeps it apart from other steps' numbers.
 */
function blankNodeNamer({ file, scope, id }: Invocation, used: Used): BlankNodeNamer {
  const numbers = new Map<string, number>();
  let [prefix, count] = [undefined as number | undefined, 0];
  return (label, node) => {
    prefix ??= 1e14 + parseInt(sha256(used.id ? scope + id : scope).slice(0, 12), 16);
    if (node instanceof FreshNode) return (node.iri ??= blankNodeIri(file.sha256, `${prefix}${count++}`));
    let number = numbers.get(label);
    // A label that is a slice of the parser's text would keep all of that text in memory.
    if (number === undefined) numbers.set(structuredClone(label), (number = count++));
    return blankNodeIri(file.sha256, `${prefix}${number}`);
  };
}
