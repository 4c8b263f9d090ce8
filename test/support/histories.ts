import { copyFileSync, existsSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { PermanentError, pipeline, step } from "../../src/index.js";
import { zipOf } from "./containers.js";
import { fact, project, words } from "./project.js";

const path = fc.constantFrom("one/a.txt", "one/b c.md", "one/sub/a.txt", "two/a.txt", "two/é#.txt");
const content = fc.constantFrom("acme", "acme globex", "globex initech", "corrupt acme", 'say "\\u0022', "");
/** A text, or a ZIP of such contents under these names. Members share their bytes with objects and with each other. */
const { contents } = fc.letrec((tie) => ({
  contents: fc.oneof(
    { maxDepth: 3, depthSize: "xlarge" },
    { weight: 2, arbitrary: content },
    fc.dictionary(fc.constantFrom("a.txt", "b.md", "../é #.txt"), tie("contents"), { maxKeys: 3 }),
  ),
}));
const bytesOf = (content) =>
  typeof content === "string"
    ? content
    : zipOf(Object.fromEntries(Object.entries(content).map(([name, inner]) => [name, bytesOf(inner)])));

const PIPELINE_FORM = {
  upper: fc.boolean(),
  count: fc.boolean(),
  names: fc.boolean(),
  textOnly: fc.boolean(),
};

const historiesOf = (content, pipelineForm) =>
  fc.array(
    fc.oneof(
      { weight: 4, arbitrary: fc.record({ write: path, content }) },
      { weight: 1, arbitrary: fc.record({ copy: path, to: path }) },
      { weight: 2, arbitrary: fc.record({ rename: path, to: path }) },
      { weight: 2, arbitrary: fc.record({ remove: path }) },
      { weight: 1, arbitrary: fc.record({ source: fc.constantFrom("one", "two"), pipeline: pipelineForm }) },
      { weight: 4, arbitrary: fc.record({ ingest: fc.constantFrom("one", "two"), consume: fc.boolean() }) },
    ),
    { minLength: 15, maxLength: 40 },
  );

/** Random edits to two sources that share a graph, and to their pipelines, with runs in between. */
export const histories = historiesOf(content, fc.record(PIPELINE_FORM));
/** The same, where some files are containers. A `maxMembers` of 0 leaves out the unpack step. */
export const containerHistories = historiesOf(
  contents,
  fc.record({ ...PIPELINE_FORM, maxMembers: fc.constantFrom(0, 3, 100) }),
);

function pipelineOf({ maxMembers = 0, upper = false, count = true, names = false, textOnly = false } = {}) {
  const read = async (context) => {
    const output = await words(context);
    if (output.value[0] === "corrupt") throw new PermanentError("corrupt", "it is corrupt");
    return { ...output, value: output.value.map((word) => (upper ? word.toUpperCase() : word)) };
  };
  const join = ({ file, inputs }) => ({
    quads: [
      fact(file.iri, "urn:all", inputs.words.join()),
      fact("urn:any", "urn:first", inputs.words[0] ?? ""),
    ],
  });
  const name = {
    type: "name",
    version: "1",
    reads: ["name"],
    run: ({ file }) => ({ quads: [fact(file.iri, "urn:key", file.key)] }),
  };
  return pipeline("p").add(
    step("words", maxMembers > 0 ? { type: "words", accepts: ["text/*"], run: read } : read, {
      version: String(upper),
      ...(textOnly && { include: ["*.txt"] }),
    }),
    ...(count ? [step("join", join, { version: "1" })] : []),
    ...(names ? [step("name", name, { after: [] })] : []),
    ...(maxMembers > 0 ? [step("unpack", "unpack", { after: [], params: { max_members: maxMembers } })] : []),
  );
}

/** Plays a history, and gives the project as it then stands. */
export async function play(
  history,
  { archive = false, form = {}, between = async () => {}, ...settings } = {},
) {
  const sources = ["one", "two"].map((name) => ({
    name,
    input_path: name,
    pipeline: name,
    output_path: archive ? "out" : undefined,
  }));
  const pipelines = { one: pipelineOf(form), two: pipelineOf(form) };
  let current = await project({ "one/sub/.keep": "", "two/.keep": "" }, { sources, pipelines, ...settings });
  const at = (key) => join(current.dir, key);
  for (const edit of history) {
    if (edit.write) current.write({ [edit.write]: bytesOf(edit.content) });
    else if (edit.copy && edit.copy !== edit.to && existsSync(at(edit.copy)))
      copyFileSync(at(edit.copy), at(edit.to));
    else if (edit.rename && existsSync(at(edit.rename))) renameSync(at(edit.rename), at(edit.to));
    else if (edit.remove) rmSync(at(edit.remove), { force: true });
    else if (edit.ingest)
      await current.ingest({ source: edit.ingest, delete_from_input: archive && edit.consume });
    else if (edit.pipeline) {
      await current.mill.close();
      pipelines[edit.source] = pipelineOf(edit.pipeline);
      current = await current.reopen();
    }
    await between(edit, current);
  }
  return current;
}

export async function runBoth({ mill }, how = "ingest") {
  for (const source of ["one", "two"]) {
    const { errors } = await mill[how]({ source });
    const unexpected = errors.filter(({ code }) => code !== "corrupt");
    if (unexpected.length > 0) throw new Error(JSON.stringify(unexpected));
  }
}
