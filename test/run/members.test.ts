import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { readdirSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { gzipSync } from "node:zlib";
import { describe, expect, it, onTestFinished } from "vitest";
import { defaultPipeline, PermanentError, pipeline, step } from "../../src/index.js";
import { fileEntry } from "../../src/reports/browse.js";
import { filePage } from "../../src/reports/file-page.js";
import { Workspace } from "../../src/workspace/workspace.js";
import { mailOf, zipOf } from "../support/containers.js";
import { fact, project, textsIn, words } from "../support/project.js";
import { scratch } from "../support/scratch.js";

const PARTS = "SELECT ?name ?of { ?file doc:name ?name ; dcterms:isPartOf/doc:name ?of }";
const NAMES = "SELECT ?name { ?file a doc:File ; doc:name ?name }";

async function strictWords(context) {
  const output = await words(context);
  if (output.value[0] === "corrupt") throw new PermanentError("corrupt", "it is corrupt.");
  return output;
}

function unpacking({ run = strictWords, version = "1", params = {}, ...options } = {}) {
  const reader = { type: "words", version, accepts: ["text/*"], run };
  return pipeline("p").add(
    step("unpack", "unpack", { params }),
    step("words", reader, { after: [], retry: { max_retries: 0 }, ...options }),
  );
}
const using = (p, source = {}) => ({ pipelines: { p }, sources: [source] });
const unreadOf = ({ mill }) => [...mill.unread()].map(({ key, code }) => `${key} ${code}`);

describe("a member", () => {
  it("is a File of its container, goes through the pipeline, and leaves with the last that holds it", async () => {
    const inner = zipOf({ "deep.txt": "globex" });
    const files = {
      "in/feed.zip": zipOf({ "data/a.txt": "acme", "inner.zip": inner }),
      "in/t.txt.gz": gzipSync("acme"),
    };
    const p = await project(files, using(unpacking()));
    utimesSync(join(p.dir, "in/feed.zip"), 1e9, 1e9);
    const run = await p.ingest();
    expect(run).toMatchObject({
      status: "succeeded",
      counts: { ingested: 2 },
      steps: { words: { executed: 2 } },
    });
    expect([...run.nquads()].flat().join()).toContain("globex");
    expect(await p.select(PARTS)).toEqual([
      "a.txt feed.zip",
      "a.txt t.txt.gz",
      "deep.txt inner.zip",
      "inner.zip feed.zip",
    ]);
    const place = (name) =>
      p.select(`SELECT ?path ?time { ?f doc:name "${name}" ; doc:path ?path ; doc:modified_time ?time }`);
    expect(await place("deep.txt")).toEqual([
      `${p.dir}/in/feed.zip!/inner.zip!/deep.txt 2001-09-09T01:46:40Z`,
    ]);

    const [subject] = await p.select('SELECT ?file { ?file doc:name "deep.txt" }');
    const { assertions } = await p.mill.whoAsserts({ subject, predicate: "dcterms:isPartOf" });
    expect(assertions).toMatchObject([{ name: "deep.txt" }]);

    p.write({ "in/z.txt": "acme" });
    expect((await p.ingest()).steps.words.executed).toBe(0);
    expect(await p.select(NAMES)).toEqual(["deep.txt", "feed.zip", "inner.zip", "t.txt.gz", "z.txt"]);

    p.remove("in/feed.zip");
    p.remove("in/z.txt");
    await p.ingest();
    expect(await p.select(NAMES)).toEqual(["t.txt", "t.txt.gz"]);
    expect(await p.labels()).toEqual(["acme"]);
    expect(await p.verify({ deep: true })).toEqual([]);

    p.remove("in/t.txt.gz");
    await p.ingest();
    expect(p.mill.status().quads).toBe(0);
  });

  it("is processed once, when its container is renamed or another member changes", async () => {
    const zip = zipOf({ "a.txt": "acme", "b.txt": "globex" });
    const p = await project({ "in/1.zip": zip, "in/1.txt.gz": gzipSync("x") }, using(unpacking()));
    await p.ingest();
    p.write({ "in/2.zip": zip, "in/2.txt.gz": gzipSync("x") });
    expect((await p.ingest()).steps).toMatchObject({ unpack: { executed: 0 }, words: { executed: 0 } });
    p.write({ "in/1.zip": zipOf({ "a.txt": "acme", "b.txt": "initech" }) });
    expect((await p.ingest()).steps).toMatchObject({ unpack: { executed: 1 }, words: { executed: 1 } });
  });

  it("is read from its container's copy for later steps, a download and a rebuild, and has no copy itself", async () => {
    const large = Buffer.from(`${"x".repeat(3_000_000)} \n`);
    const many = Object.fromEntries(Array.from({ length: 40 }, (_, index) => [`${index}.txt`, `w${index}`]));
    const zip = zipOf({ ...many, "large.log.gz": gzipSync(large), "noise.bin": randomBytes(1_500_000) });
    const source = { output_path: "out", delete_from_input: true };
    const sizes = async ({ file }) => ({
      quads: [fact(file.iri, "urn:read", `${(await file.bytes()).length}`)],
    });
    const first = await project({ "in/feed.zip": zip }, using(pipeline("p"), source));
    expect((await first.ingest()).counts.deleted).toBe(1);

    const p = await first.reopen(using(unpacking({ run: sizes }), source));
    expect((await p.ingest()).steps.words.executed).toBe(41);
    const [sha256] = await p.select('SELECT ?hash { ?f <urn:read> "3000002" ; doc:sha256 ?hash }');
    const { name, body } = await p.mill.content(sha256);
    expect([name, (await buffer(body)).equals(large)]).toEqual(["large.log", true]);
    expect(Object.keys(textsIn(join(p.dir, "out")))).toHaveLength(1);

    const rebuilt = await p.reopen({ dataDir: "rebuilt" });
    await rebuilt.mill.rebuild();
    expect(await rebuilt.graph()).toEqual(await p.graph());
    const spooled = readdirSync(join(p.dir, "rebuilt/tmp"), { recursive: true });
    expect(spooled.filter((path) => /\/[0-9a-f-]{36}$/.test(path))).toEqual([]);

    p.write({ "in/large.log": large });
    expect((await p.ingest()).counts.deleted).toBe(1);
    expect(Object.keys(textsIn(join(p.dir, "out")))).toHaveLength(2);
  });

  it("is among the files that the API lists, under its key", async () => {
    const p = await project({ "in/feed.zip": zipOf({ "a.txt": "acme" }) }, using(unpacking()));
    await p.ingest();
    const workspace = new Workspace(p.mill.config, {});
    onTestFinished(() => workspace.close());
    const listed = (paging) => filePage(workspace, { limit: 10, ...paging }).files;
    expect(listed({ order: "path" }).map(({ name }) => name)).toEqual(["feed.zip", "a.txt"]);
    const [member, ...others] = listed({ key: "zip!/A." });
    expect(others).toEqual([]);
    expect(fileEntry(workspace, member.sha256)).toMatchObject({
      size: 4,
      objects: [{ key: "feed.zip!/a.txt", path: `${p.dir}/in/feed.zip!/a.txt` }],
    });
  });

  it("cannot be forgotten, but leaves when its container is", async () => {
    const p = await project({ "in/feed.zip": zipOf({ "a.txt": "acme" }) }, using(unpacking()));
    await p.ingest();
    const [sha256] = await p.select('SELECT ?hash { ?f doc:name "a.txt" ; doc:sha256 ?hash }');
    const refusal = { code: "is_member", message: expect.stringContaining(`${p.dir}/in/feed.zip`) };
    for (const file of [sha256, `${p.dir}/in/feed.zip!/a.txt`])
      await expect(p.mill.forget({ file })).rejects.toMatchObject(refusal);
    await p.mill.forget({ file: `${p.dir}/in/feed.zip` });
    expect(p.mill.status().quads).toBe(0);
  });

  it("leaves with a replaced version's facts, and stays with a last good one", async () => {
    const source = { output_path: "out", on_replaced: "retract", keep_last_good: true };
    const p = await project({ "in/feed.zip": zipOf({ "a.txt": "old" }) }, using(unpacking(), source));
    await p.ingest();
    const next = zipOf({ "b.txt": "new" });
    p.write({ "in/feed.zip": next.subarray(0, 60) });
    expect(await p.ingest()).toMatchObject({ status: "succeeded", counts: { failed: 0, unread: 1 } });
    expect(await p.labels()).toEqual(["old"]);
    p.write({ "in/feed.zip": next });
    await p.ingest();
    expect(await p.select(PARTS)).toEqual(["b.txt feed.zip"]);
    expect(await p.labels()).toEqual(["new"]);
  });

  it("is covered by a glob that names it or its container, and a dry run says what it needs", async () => {
    const files = {
      "in/a.zip": zipOf({ "1.txt": "one", "2.md": "two" }),
      "in/b.zip": zipOf({ "3.txt": "three", "4.md": "four" }),
    };
    const p = await project(
      files,
      using(unpacking({ include: ["a.zip", "b.zip!/3.txt"], exclude: ["2.md"] })),
    );
    expect((await p.ingest()).warnings).toEqual([]);
    expect(await p.labels()).toEqual(["one", "three"]);
    const planned = [];
    const all = await p.reopen(using(unpacking()));
    await all.ingest({ dry_run: true, onPlanned: ({ key, steps }) => steps && planned.push(key) });
    expect(planned.sort()).toEqual(["a.zip!/2.md", "b.zip!/4.md"]);
  });
});

describe("what cannot be read", () => {
  it("is a warning, fails no run and delays no deletion", async () => {
    const files = {
      "in/cut.zip": zipOf({ "a.txt": "a" }).subarray(0, 50),
      "in/feed.zip": zipOf({ "bad.txt": "corrupt", "good.txt": "acme" }),
    };
    const p = await project(files, using(unpacking(), { output_path: "out", delete_from_input: true }));
    const run = await p.ingest();
    expect(run).toMatchObject({
      status: "succeeded",
      errors: [],
      counts: { failed: 0, unread: 2, deleted: 2 },
    });
    expect(run.warnings.map(({ key }) => key).sort()).toEqual(["cut.zip", "feed.zip!/bad.txt"]);
    expect(unreadOf(p)).toEqual(["cut.zip corrupt", "feed.zip!/bad.txt corrupt"]);
    expect(await p.select("SELECT ?name { ?f doc:name ?name ; qm:unread ?why }")).toEqual([
      "bad.txt",
      "cut.zip",
    ]);
    expect([...p.mill.failures()]).toEqual([]);
    expect((await p.ingest({ retry_failed: true })).steps.words.failed).toBe(1);
    expect(await p.verify({ deep: true })).toEqual([]);
  });

  it("a member's step that may yet succeed keeps its earlier facts, and is tried again", async () => {
    const first = await project({ "in/feed.zip": zipOf({ "a.txt": "acme" }) }, using(unpacking()));
    await first.ingest();
    let down = true;
    const run = () =>
      down ? Promise.reject(new Error("down")) : { quads: [fact("urn:s", "urn:label", "new")] };
    const p = await first.reopen(using(unpacking({ run, version: "2" })));
    expect(await p.ingest()).toMatchObject({ status: "partial", errors: [{ key: "feed.zip!/a.txt" }] });
    expect(await p.labels()).toEqual(["acme"]);
    down = false;
    expect((await p.ingest()).status).toBe("succeeded");
    expect(await p.labels()).toEqual(["new"]);
  });

  it("a container that is itself far past the limit is refused without being fetched", async () => {
    const files = { "in/big.zip": zipOf({ "a.bin": randomBytes(50_000) }) };
    const first = await project(files, using({ steps: [] }, { on_removed: "keep" }));
    await first.ingest();
    first.remove("in/big.zip");
    await first.ingest();
    const params = { max_members: 1, max_unpacked_size: "1KB" };
    const p = await first.reopen(using(unpacking({ params }), { on_removed: "keep" }));
    expect(await p.ingest()).toMatchObject({ status: "succeeded", warnings: [{ code: "over_limit" }] });
  });

  it("limits hold for all that is nested in an object, and raising them reads the rest", async () => {
    const pair = (word) => zipOf({ "a.txt": `${word}1`, "b.txt": `${word}2` });
    const files = {
      "in/wide.zip": zipOf({ "x.zip": pair("x"), "y.zip": pair("y"), "z.zip": pair("z") }),
      "in/deep.zip": zipOf({ "2.zip": zipOf({ "3.zip": pair("d") }) }),
    };
    const p = await project(files, using(unpacking({ params: { max_depth: 2, max_members: 6 } })));
    expect((await p.ingest()).status).toBe("succeeded");
    expect(await p.labels()).toEqual(["x1", "x2"]);
    expect(unreadOf(p)).toEqual([
      "deep.zip!/2.zip!/3.zip over_limit",
      "wide.zip!/y.zip over_limit",
      "wide.zip!/z.zip over_limit",
    ]);
    const raised = await p.reopen(using(unpacking()));
    expect((await raised.ingest()).counts.unread).toBeUndefined();
    expect(await raised.labels()).toHaveLength(8);
  });
});

describe("in the default pipeline", () => {
  const base = { id: "base", type: "pipeline:default" };

  it("members are searched, and what a step reads whole is not unpacked", async () => {
    const turtle = gzipSync('<urn:s> <urn:label> "turtle" .');
    const files = { "in/feed.zip": zipOf({ "notes.md": "Heron sightings" }), "in/data.ttl.gz": turtle };
    const p = await project(files, { sources: [{ pipeline: "default" }] });
    await p.ingest();
    expect(await p.select(PARTS)).toEqual(["notes.md feed.zip"]);
    expect(await p.mill.search("heron")).toMatchObject([{ name: "notes.md", state: "current" }]);
    expect(await p.mill.text(`${p.dir}/in/feed.zip!/notes.md`)).toBe("Heron sightings");
  });

  it("an attached CSV reaches table, and its text is chunked only once", async () => {
    const mail = mailOf("Hello", {
      "t.csv": "city,size\nOslo,7",
      "n.md": "plain",
      "z.zip": zipOf({ "u.csv": "city,size\nRome,9" }),
    });
    const p = await project({ "in/m.eml": mail }, using({ steps: [base, { id: "table", type: "table" }] }));
    expect((await p.ingest()).counts.unread).toBeUndefined();
    expect(await p.select(PARTS)).toEqual(["t.csv m.eml", "u.csv z.zip", "z.zip m.eml"]);
    expect(await p.select('SELECT ?city { ?row ?p ?city FILTER(STRENDS(STR(?p), "city")) }')).toEqual([
      "Oslo",
      "Rome",
    ]);
    expect(await p.mill.search("Oslo")).toMatchObject([{ name: "m.eml" }]);
  });

  it("an attachment that text does not read is reported until unpack takes it out", async () => {
    const mail = mailOf("Hello", { "z.zip": zipOf({ "a.txt": "inside" }) });
    const first = await project({ "in/m.eml": mail }, using({ steps: [{ id: "text", type: "text" }] }));
    await first.ingest();
    expect(unreadOf(first)).toEqual(["m.eml not_unpacked"]);
    const p = await first.reopen(using({ steps: [base] }));
    await p.ingest();
    expect(unreadOf(p)).toEqual([]);
    expect(await p.mill.search("inside")).toMatchObject([{ name: "a.txt" }]);
  });

  it("a step or a guard after it means the steps that read, and a blocked file gives no members", async () => {
    const seen = new Set();
    const after = ({ inputs }) => void Object.keys(inputs).forEach((id) => seen.add(id));
    const secret = ({ value }) => (JSON.stringify(value ?? "").includes("secret") ? ["it is secret"] : []);
    const built = pipeline("p")
      .add(step("base", "pipeline:default"))
      .guard(secret, { version: "1" })
      .add(step("after", after, { version: "1" }));
    const zip = zipOf({ "open.txt": "open", "closed.txt": "secret" });
    const p = await project(
      { "in/m.eml": mailOf("secret", { "a.json": "{}" }), "in/z.zip": zip },
      using(built),
    );
    const run = await p.ingest();
    expect(Object.keys(run.steps).filter((id) => id.includes("unpack"))).toEqual(["base.unpack"]);
    expect([...seen].sort()).toEqual(["base.chunk", "base.metadata"]);
    expect(run.errors).toMatchObject([{ key: "m.eml", code: "blocked" }]);
    expect(await p.select(PARTS)).toEqual(["closed.txt z.zip", "open.txt z.zip"]);
    expect(unreadOf(p)).toEqual(["z.zip!/closed.txt blocked"]);
    expect(await p.mill.search("secret")).toEqual([]);
    // A guard's message may quote what it blocks.
    expect([...p.mill.unread()][0].message).toContain("it is secret");
    expect(JSON.stringify(await p.graph())).not.toContain("secret");
  });

  it("an attachment whose text is de-identified is not given to table as it was", async () => {
    const steps = {
      clean: { type: "deidentify", after: ["text"], params: { method: "rules" } },
      metadata: { after: ["clean"] },
      chunk: { after: ["clean"] },
      table: { type: "table" },
    };
    const mail = mailOf("Hello", { "t.csv": "ward,email\nnorth,ann@example.net" });
    const p = await project({ "in/m.eml": mail }, using(defaultPipeline({ steps })));
    await p.ingest();
    const graph = JSON.stringify(await p.graph());
    expect(graph).toContain("north");
    expect(graph).not.toContain("ann@example.net");
  });

  it("a plug-in may have the type unpack too, and gets a TAR as a file of no known type", async () => {
    const own = {
      type: "unpack",
      version: "1",
      accepts: ["application/octet-stream"],
      run: ({ file }) => ({ quads: [fact(file.iri, "urn:label", file.mediaType)] }),
    };
    const built = pipeline("p").add(step("base", "pipeline:default"), step("unpack", own, { after: [] }));
    const tar = execFileSync("tar", ["-c", "-C", scratch({ "a.txt": "inside" }), "a.txt"]);
    const p = await project({ "in/a.tar": tar }, using(built));
    await p.ingest();
    expect([await p.labels(), await p.select(PARTS)]).toEqual([["application/x-tar"], ["a.txt a.tar"]]);
  });
});

it("where a step de-identifies, members are named by number, and no name is stored", async () => {
  const clean = { type: "clean", version: "1", sensitive_inputs: true, run: () => ({}) };
  const named = {
    type: "named",
    version: "1",
    reads: ["name"],
    run: ({ file }) => ({ quads: [fact(file.iri, "urn:key", file.key)] }),
  };
  const built = unpacking({ run: () => ({ value: 1 }), include: ["Marlowe/"] }).add(
    step("clean", clean),
    step("named", named, { after: [] }),
  );
  const zip = zipOf(
    { "Marlowe/Ann Marlowe.txt": "a", "Marlowe.zip": zipOf({ "Ann.Marlowe": "b" }), "Marlowe.md": "broken" },
    0,
  );
  zip.write("B", zip.indexOf("broken"));
  const p = await project({ "in/feed.zip": zip }, using(built));
  const run = await p.ingest();
  expect(run.steps.words.executed).toBe(1);
  expect(await p.select("SELECT ?key { ?f <urn:key> ?key }")).toEqual([
    "feed.zip",
    "feed.zip!/1.txt",
    "feed.zip!/2.zip",
    "feed.zip!/2.zip!/1",
  ]);
  expect(JSON.stringify([run, await p.graph(), [...p.mill.unread()]])).not.toContain("Marlowe");
  expect(await p.verify({ deep: true })).toEqual([]);
});
