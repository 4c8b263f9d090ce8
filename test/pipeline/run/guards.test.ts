import { Parser } from "n3";
import { expect, it, vi } from "vitest";
import { pipeline, step } from "../../../src/pipeline/define/builder.js";
import type { GuardFunction } from "../../../src/pipeline/define/guard.js";
import { bench, fact, idsWith } from "../harness.js";

const says = (id: string, text = id, version = "1", after?: string[]) =>
  step(id, () => ({ value: 1, quads: [fact(text)] }), { version, after });

const guarded = (inspect: GuardFunction, options = {}, b = says("b")) =>
  pipeline("main", { policies: { check: { retry: { max_retries: 0 } } } })
    .add(says("a"), b)
    .guard({ type: "check", version: "1", inspect }, options)
    .add(says("c"), says("d", "d", "1", ["a"]));

const objects = (statements: string[]) => statements.map((line) => line.split('"')[1]).join("");

it("a block holds back the step and all after it, and the verdict is remembered", async () => {
  const { run, published } = bench();
  const inspect = vi.fn(() => ["too short"]);
  for (const remembered of [false, true]) {
    const outcomes = await run(guarded(inspect));
    expect(objects(published(outcomes))).toBe("ad");
    expect(idsWith(outcomes, "skipped")).toEqual(["c"]);
    expect(outcomes[2]).toMatchObject({
      remembered,
      failure: { code: "blocked", permanent: true, message: 'the output of "b" is blocked: too short' },
    });
  }
  const warned = await run(guarded(inspect, { on_violation: "warn" }));
  expect(objects(published(warned))).toBe("abcd");
  expect(warned[2]).toMatchObject({ status: "cached", warnings: ["too short"] });
  expect(inspect).toHaveBeenCalledTimes(1);
});

it("a blocking guard that cannot decide lets nothing through", async () => {
  const { run, published } = bench();
  const outcomes = await run(guarded(() => Promise.reject(new Error("down"))));
  expect(objects(published(outcomes))).toBe("ad");
  expect(outcomes[3]).toMatchObject({ status: "skipped", waiting: true });
});

it("a guard that answers false is an error, not a pass", async () => {
  const outcomes = await bench().run(guarded(() => false as never));
  expect(outcomes[2].failure?.code).toBe("invalid_output");
});

it("a guard looks again when the step's quads change, and only then", async () => {
  const { run } = bench();
  const seen: unknown[] = [];
  const inspect: GuardFunction = async ({ value, quads }) =>
    void seen.push([value, (await quads())[0].object.value]);
  await run(guarded(inspect));
  await run(guarded(inspect, {}, says("b", "b", "2")));
  await run(guarded(inspect, {}, says("b", "other", "3")));
  expect(seen).toEqual([
    [1, "b"],
    [1, "other"],
  ]);
});

const PREFIX = "@prefix sh: <http://www.w3.org/ns/shacl#> .\r\n";
const shaped = (text: string, params = {}) =>
  pipeline("main")
    .add(says("a", text, text))
    .guard("shacl", { params: { shapes: "shapes.ttl", ...params } });

it("shacl names the node and property that break a shape, and not the text", async () => {
  const { run } = bench({
    "shapes.ttl": `\uFEFF${PREFIX} [] sh:targetSubjectsOf <urn:p> ; sh:property
      [ sh:path <urn:p> ; sh:maxLength 5 ] ,
      [ sh:path <urn:q> ; sh:minCount 1 ; sh:severity sh:Warning ; sh:message "no q" ] .`,
  });
  const [blocked, guard] = await run(shaped("confidential"));
  expect(blocked.published).toBeUndefined();
  expect(guard.failure?.message).toMatch(/<urn:s> <urn:p>: .*5 characters/);
  expect(guard.failure?.message).not.toContain("confidential");
  expect(idsWith(await run(shaped("ok")), "executed")).toEqual(["a", "a-guard"]);
  expect((await run(shaped("ok", { severity: "warning" })))[1].failure?.message).toContain("<urn:q>: no q");
});

it("shacl compares literals by value, as they are published", async () => {
  const XSD = "@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .";
  const { run } = bench({
    "shapes.ttl": `${PREFIX} ${XSD} [] sh:targetNode <urn:s> ; sh:property
      [ sh:path <urn:count> ; sh:datatype xsd:nonNegativeInteger ; sh:minInclusive -5 ] ,
      [ sh:path <urn:small> ; sh:datatype xsd:byte ] ,
      [ sh:path <urn:price> ; sh:in (1.0 2.50) ] ,
      [ sh:path <urn:label> ; sh:languageIn ("de" "en-GB") ] .`,
  });
  const findings = async (facts: string) => {
    const quads = new Parser().parse(`${XSD} <urn:s> ${facts} .`);
    const main = pipeline("main")
      .add(step("a", () => ({ quads }), { version: facts }))
      .guard("shacl", { params: { shapes: "shapes.ttl" }, on_violation: "warn" });
    const [, { failure, warnings = [] }] = await run(main);
    return failure ?? warnings.map((warning) => /<urn:(\w+)>:/.exec(warning)?.[1]).sort();
  };
  expect(
    await findings(`<urn:count> "5"^^xsd:nonNegativeInteger ; <urn:small> "-128"^^xsd:byte ;
      <urn:price> 2.50 ; <urn:label> "x"@en-GB`),
  ).toEqual([]);
  expect(await findings(`<urn:count> -1 ; <urn:small> 128 ; <urn:price> 2.51 ; <urn:label> "x"@fr`)).toEqual([
    "count",
    "label",
    "price",
    "small",
  ]);
});

it.each([
  ["[] sh:path .", "line 2"],
  ["<urn:a> <urn:b> <urn:c> .", "no SHACL shapes"],
  ["[] sh:sparql [] .", "only SHACL Core"],
  [undefined, "no such file"],
])("shacl refuses shapes that it could not apply: %s", async (turtle, message) => {
  await expect(bench(turtle ? { "shapes.ttl": PREFIX + turtle } : {}).run(shaped("x"))).rejects.toThrow(
    message,
  );
});
