import { describe, expect, test } from "vitest";
import { sha256Of } from "../support/ledger.js";
import { project } from "../support/project.js";
import { codesOf, hitsIn, labelling, versionsIn } from "../support/versions.js";

const TEXTS = ["999", "10", "5", "corrupt", "secret"];

/** A source with an archive, whose one key has held each of these texts for one run. */
async function overwritten(texts: string[], source = {}, p = labelling()) {
  const made = await project({}, { sources: [{ output_path: "out", ...source }], pipelines: { p } });
  const put = (text: string, options = {}) => (made.write({ "in/price": text }), made.ingest(options));
  for (const text of texts) await put(text);
  return { ...made, put };
}

const seen = async (lived) => ({ objects: await versionsIn(lived, TEXTS), facts: await lived.labels() });

async function expectSameRebuilt(lived) {
  const rebuilt = await lived.reopen({ dataDir: "rebuilt" });
  await rebuilt.mill.rebuild();
  expect([await rebuilt.graph(), await hitsIn(rebuilt)]).toEqual([await lived.graph(), await hitsIn(lived)]);
}

describe("an overwritten file", () => {
  const kept = ["price 10 Present", "price 999 Gone > 10"];
  const eaten = ["price 10 Consumed", "price 999 Consumed > 10"];
  test.each([
    [{}, kept, ["10", "999"]],
    [{ on_replaced: "keep" }, kept, ["10", "999"]],
    [{ on_replaced: "retract" }, kept, ["10"]],
    [{ on_removed: "retract" }, ["price 10 Present"], ["10"]],
    [{ on_removed: "retract", on_replaced: "retract" }, ["price 10 Present"], ["10"]],
    [{ on_removed: "retract", on_replaced: "keep" }, kept, ["10", "999"]],
    [{ delete_from_input: true }, eaten, ["10", "999"]],
    [{ delete_from_input: true, on_removed: "retract" }, eaten, ["10", "999"]],
    [{ delete_from_input: true, on_replaced: "retract" }, eaten, ["10"]],
  ])("under %j leaves %j with the facts %j, and so does a rebuild", async (source, objects, facts) => {
    const lived = await overwritten(["999", "10"], source);
    expect([await seen(lived), await lived.verify()]).toEqual([{ objects, facts }, []]);
    expect(await hitsIn(lived)).toEqual(["10 current", "999 replaced"].slice(0, facts.length));
    await expectSameRebuilt(lived);
  });

  test("ranks below the current version, though its words match better", async () => {
    const lived = await overwritten(["price price price", "the price is now a good deal higher than it was"]);
    expect((await lived.mill.search("price")).map(({ state }) => state)).toEqual(["current", "replaced"]);
    expect(await lived.mill.search("price", { limit: 1 })).toMatchObject([{ state: "current" }]);
  });

  test("stays current, with its facts, while another key holds its bytes", async () => {
    const lived = await overwritten(["999"], { on_replaced: "retract" });
    lived.write({ "in/copy": "999" });
    await lived.put("10");
    expect((await hitsIn(lived)).sort()).toEqual(["10 current", "999 current"]);
  });

  test("is named in one warning while on_replaced is unset", async () => {
    const lived = await overwritten(["999"]);
    lived.write({ "in/other": "5" });
    await lived.ingest();
    lived.write({ "in/other": "55" });
    expect((await lived.put("10")).warnings).toMatchObject([
      { code: "replaced_kept", message: expect.stringContaining("on_replaced") },
    ]);
    expect([
      (await lived.ingest()).warnings,
      (await lived.put("5", { on_replaced: "keep" })).warnings,
    ]).toEqual([[], []]);
  });

  test("follows a later change of on_replaced, both ways", async () => {
    const lived = await overwritten(["999", "10"], { delete_from_input: true });
    await lived.ingest({ on_replaced: "retract" });
    expect(await lived.labels()).toEqual(["10"]);
    await lived.ingest({ on_replaced: "keep" });
    expect(await lived.labels()).toEqual(["10", "999"]);
  });
});

test.each([
  ["on_replaced becomes keep", (lived) => lived.ingest({ on_replaced: "keep" }), ["10", "999"]],
  [
    "the newest version is forgotten",
    async (lived) => (
      await lived.mill.forget({ file: sha256Of("10") }),
      lived.remove("in/price"),
      lived.ingest()
    ),
    ["999"],
  ],
])("with no archive, a replaced version gets its facts back when %s", async (_, change, facts) => {
  const lived = await overwritten(["999", "10"], {
    output_path: undefined,
    on_removed: "keep",
    on_replaced: "retract",
  });
  await lived.ingest({ processor_iri: "urn:another" });
  expect([await lived.labels(), await hitsIn(lived)]).toEqual([["10"], ["10 current"]]);
  expect((await change(lived)).errors).toEqual([]);
  expect(await lived.labels()).toEqual(facts);
});

describe("the order of a key's versions", () => {
  describe.each([
    [false, "Gone", "Present"],
    [true, "Consumed", "Consumed"],
  ])("with delete_from_input: %s", (delete_from_input, old, last) => {
    const source = { delete_from_input, on_replaced: "retract" };

    test("has every older one point to the newest", async () => {
      const lived = await overwritten(["999", "10", "5"], source);
      const objects = [`price 10 ${old} > 5`, `price 5 ${last}`, `price 999 ${old} > 5`];
      expect(await seen(lived)).toEqual({ objects, facts: ["5"] });
      await expectSameRebuilt(lived);
    });

    test("makes old bytes that come back the newest", async () => {
      const lived = await overwritten(["999", "10", "999"], source);
      expect(await seen(lived)).toEqual({
        objects: [`price 10 ${old} > 999`, `price 999 ${last}`],
        facts: ["999"],
      });
      await expectSameRebuilt(lived);
    });
  });

  test("makes the one before the newest again when the newest is forgotten", async () => {
    const lived = await overwritten(["999", "10", "5"], { delete_from_input: true, on_replaced: "retract" });
    await lived.mill.forget({ file: sha256Of("5") });
    const objects = ["price 10 Consumed", "price 999 Consumed > 10"];
    expect((await seen(lived)).objects).toEqual(objects);
    await lived.ingest();
    expect(await seen(lived)).toEqual({ objects, facts: ["10"] });
    await expectSameRebuilt(lived);
  });

  test("outlasts the key's removal, whose last version is gone and not replaced", async () => {
    const lived = await overwritten(["999", "10"]);
    lived.remove("in/price");
    await lived.ingest();
    expect((await seen(lived)).objects).toEqual(["price 10 Gone", "price 999 Gone > 10"]);
    expect((await hitsIn(lived)).sort()).toEqual(["10 gone", "999 replaced"]);
    await expectSameRebuilt(lived);
  });

  test("ends with the key under on_removed: retract", async () => {
    const lived = await overwritten(["999", "10"], { on_removed: "retract", on_replaced: "keep" });
    lived.remove("in/price");
    await lived.ingest();
    expect(await lived.graph()).toEqual([]);
    await expectSameRebuilt(lived);
  });
});

describe.each(["corrupt", "secret"])("a good file that is overwritten by a %s one", (bad) => {
  const standing = { objects: [`price 999 Gone > ${bad}`, `price ${bad} Present`], facts: ["999"] };
  const source = { keep_last_good: true, on_removed: "retract", on_replaced: "retract" };

  test("loses its facts without keep_last_good", async () => {
    const lived = await overwritten(["999", bad], { ...source, keep_last_good: false });
    expect(await seen(lived)).toEqual({ objects: [`price ${bad} Present`], facts: [] });
  });

  test.each([
    ["with an archive", "out"],
    ["with none", undefined],
  ])("keeps its facts with keep_last_good, %s, until a good version comes", async (_, output_path) => {
    const lived = await overwritten(["999", bad], { ...source, output_path });
    expect(await seen(lived)).toEqual(standing);
    expect((await lived.ingest()).counts.failed).toBe(1);
    expect(await seen(lived)).toEqual(standing);
    await lived.put("10");
    expect([await seen(lived), await lived.verify()]).toEqual([
      { objects: ["price 10 Present"], facts: ["10"] },
      [],
    ]);
  });

  test("keeps them through a second bad version, a new pipeline and a rebuild", async () => {
    const lived = await overwritten(["999", `also ${bad}`, bad], source);
    expect(await seen(lived)).toEqual(standing);
    const changed = await lived.reopen({ pipelines: { p: labelling({ prefix: "new " }) } });
    await changed.ingest();
    expect(await seen(changed)).toEqual({ ...standing, facts: ["new 999"] });
    await expectSameRebuilt(changed);
  });

  test("gets its facts back as a consumed object, and only the last good version does", async () => {
    const lived = await overwritten(["10", "999", bad], { ...source, delete_from_input: true });
    const objects = [`price 10 Consumed > ${bad}`, `price 999 Consumed > ${bad}`, `price ${bad} Present`];
    expect(await seen(lived)).toEqual({ objects, facts: ["999"] });
    await expectSameRebuilt(lived);
  });

  test("leaves when the key is removed", async () => {
    const lived = await overwritten(["999", bad], source);
    lived.remove("in/price");
    await lived.ingest();
    expect([await lived.graph(), await lived.verify()]).toEqual([[], []]);
  });

  test("leaves when keep_last_good is turned off", async () => {
    const lived = await overwritten(["999", bad], source);
    await lived.ingest({ keep_last_good: false });
    expect(await seen(lived)).toEqual({ objects: [`price ${bad} Present`], facts: [] });
  });
});

test.each([false, true])(
  "a new version that fails for now leaves its key's facts as they were, with delete_from_input: %s",
  async (delete_from_input) => {
    const flaky = new Set(["10"]);
    const lived = await overwritten(
      ["999"],
      { delete_from_input, on_replaced: "retract" },
      labelling({ flaky }),
    );
    expect(codesOf((await lived.put("10")).errors)).toEqual(["step_failed"]);
    // A consumed key that is used again has a new object, whatever its steps do.
    const objects = delete_from_input
      ? ["price 10 Present", "price 999 Consumed > 10"]
      : ["price 999 Present"];
    expect(await seen(lived)).toEqual({ objects, facts: ["999"] });
    flaky.clear();
    await lived.ingest();
    expect(await lived.labels()).toEqual(["10"]);
  },
);
