import { expect, it } from "vitest";
import { scratch, writeFiles } from "../../support/scratch.js";
import { bench, compile, never, fileWith } from "../harness.js";

const using = (...types: string[]) => ({ steps: types.map((type, index) => ({ id: `s${index}`, type })) });

const FILES = {
  "steps/typed.ts": `import { z } from "zod";
    import { word } from "./lib/word.js";
    export default {
      type: "typed",
      params: z.object({ n: z.number().default(2) }),
      run: ({ params }: { params: { n: number } }) => ({ value: word.repeat(params.n) }),
    };`,
  "steps/lib/word.ts": `export { word } from "../../deep.mjs";`,
  "deep.mjs": `export const word = "a";`,
  "native.mjs": `import { DataFactory } from "n3";
    export default async () => ({ value: DataFactory.literal((await import("./deep.mjs")).word).value });`,
  "common.cjs": `module.exports = { type: "common", version: "7", run: () => ({ value: require("./n.json") }) };`,
  "n.json": "1",
};
const LOCAL = using("./steps/typed.ts", "./native.mjs", "./common.cjs");

it("runs TypeScript, ES modules and CommonJS, and sees an edit to what they import", async () => {
  const { folder, run, value } = bench(FILES);
  const before = await run(LOCAL);
  expect(before.map(value)).toEqual(["aa", "a", 1]);
  const elsewhere = await compile(LOCAL, scratch(FILES));
  expect(elsewhere.nodes.map(({ uuid }) => uuid)).toEqual(before.map(({ node }) => node.uuid));

  writeFiles(folder, { "deep.mjs": `export const word = "b";`, "n.json": "2" });
  // The third declares its version, so its result stands.
  expect((await run(LOCAL)).map(value)).toEqual(["bb", "b", 1]);
});

it("does not run edited code under the identity of the old", async () => {
  const { folder, runner } = bench(FILES);
  const compiled = await runner(using("./native.mjs"));
  writeFiles(folder, { "deep.mjs": `export const word = "b";` });
  const [outcome] = await compiled.run(fileWith(), never);
  expect(outcome).toMatchObject({ results: [], failure: { code: "plugin_changed", permanent: false } });
});

it("versions a package by its version, and runs a plug-in guard", async () => {
  const { run, value } = bench({
    "node_modules/steps/package.json": `{ "name": "steps", "version": "1.2.3", "type": "module",
      "exports": { ".": { "import": "./a.js" }, "./b": "./b.js" } }`,
    "node_modules/steps/a.js": `export default () => ({ value: "a" });`,
    "node_modules/steps/b.js": `export default () => ({ value: "b" });`,
    "guard.js": "export default { type: 'g', inspect: ({ value }) => [`saw ${value}`] };",
  });
  const guards = [{ type: "./guard.js", after: "s1", on_violation: "warn" as const }];
  const [a, b, guard] = await run({ ...using("steps", "steps/b"), guards });
  expect([a.node.version, value(a), value(b), guard.warnings]).toEqual([
    "steps@1.2.3/a.js",
    "a",
    "b",
    ["saw b"],
  ]);
});

it("names the line at which a plug-in broke, and says what a thrown object said", async () => {
  const { run, folder } = bench({
    "a.ts": `import { first } from "./lib.js";\nexport default ({ inputs }: any) => first(inputs);`,
    "lib.ts": `interface Inputs {\n  text: any;\n}\nexport const first = (inputs: Inputs) => inputs.text.parts;`,
    "b c.mjs": `export default () => {\n  JSON.parse("");\n};`,
    "plain.cjs": `module.exports = () => { throw { status: 500, message: "over quota" }; };`,
    "top.cjs": `\n\nmissing();`,
  });
  const policies = { function: { retry: { max_retries: 0 } } };
  const outcomes = await run({ ...using("./a.ts", "./b c.mjs", "./plain.cjs"), policies });
  expect(outcomes.map(({ failure }) => failure?.message)).toEqual([
    expect.stringMatching(/'parts'\) \(at lib\.ts:4\)$/),
    expect.stringMatching(/ \(at b c\.mjs:2\)$/),
    "over quota",
  ]);
  await expect(compile(using("./top.cjs"), folder)).rejects.toThrow("missing is not defined (at top.cjs:3)");
});
