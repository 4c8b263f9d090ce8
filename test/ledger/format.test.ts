// formats/N/ is what format N stored: a data folder, its archive, and the export. Never edit one that was released.
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";
import { afterAll, beforeAll, expect, test } from "vitest";
import { Ledger } from "../../src/ledger/ledger.js";
import { MIGRATIONS } from "../../src/ledger/migrations.js";
import { collect, project } from "../support/project.js";

const FORMATS = join(import.meta.dirname, "formats");
/** A ledger holds absolute paths, so a fixture is made at a place that tells nothing of the machine. */
const MADE_IN = "/tmp/quadmill-format";
const sources = [{ output_path: "out", pipeline: "knowledge" }];

if (process.env.QUADMILL_WRITE_FIXTURE) {
  const clear = () => rmSync(MADE_IN, { recursive: true, force: true });
  beforeAll(clear);
  afterAll(clear);
  test("the current format's fixture is written", async () => {
    const consumed = {
      "in/a b.md": "# Board\n\nMaria Lindqvist is the chief executive of Acme Corporation.",
      "in/copy.md": "Acme Corporation grew.",
    };
    const { ingest, write, remove, mill } = await project(consumed, { dir: MADE_IN, sources, pipelines: {} });
    await ingest({ delete_from_input: true });
    write({
      "in/é.md": "Acme Corporation grew.",
      "in/gone.txt": "Soon gone.",
      "in/broken.pdf": "%PDF-1.7 and no more",
      "in/facts.ttl": '<urn:a> <urn:b> [ <urn:c> 1.50, "x"@en-GB ] .',
    });
    await ingest();
    remove("in/gone.txt");
    expect((await ingest()).counts).toMatchObject({ gone: 1, failed: 1 });

    const folder = join(FORMATS, String(MIGRATIONS.length));
    rmSync(folder, { recursive: true, force: true });
    mkdirSync(folder, { recursive: true });
    await mill.backup(join(MADE_IN, "backup"));
    writeFileSync(join(folder, "ledger.sqlite.gz"), gzipSync(readFileSync(join(MADE_IN, "backup"))));
    writeFileSync(join(folder, "export.nq"), `${(await collect(mill.export())).sort().join("\n")}\n`);
    const archive = readdirSync(join(MADE_IN, "out"), { recursive: true, withFileTypes: true }).filter(
      (entry) => entry.isFile(),
    );
    const files = archive
      .map(({ parentPath, name }) => join(parentPath, name))
      .map((path) => [path.slice(MADE_IN.length + 1), readFileSync(path, "utf8")]);
    writeFileSync(join(folder, "archive.json"), `${JSON.stringify(Object.fromEntries(files), null, 2)}\n`);
  });
} else {
  const formats = readdirSync(FORMATS)
    .map(Number)
    .sort((a, b) => a - b);

  test("every format has a fixture", () => {
    expect(formats).toEqual(MIGRATIONS.map((_, index) => index + 1));
  });

  test.each(formats)("a ledger of format %i opens whole, and can be emptied exactly", async (format) => {
    const fixture = (name) => readFileSync(join(FORMATS, String(format), name));
    const { mill, select, verify, dir } = await project(
      { "data/ledger.sqlite": gunzipSync(fixture("ledger.sqlite.gz")) },
      { sources: [], pipelines: {} },
    );
    expect((await collect(mill.export())).sort()).toEqual(String(fixture("export.nq")).trimEnd().split("\n"));
    expect(await select("SELECT ?label { [] a schema:Organization ; rdfs:label ?label }")).toEqual([
      "Acme Corporation",
    ]);
    expect((await mill.search("chief executive"))[0].name).toBe("a b.md");
    expect([mill.runs().length, [...mill.failures()].map(({ key }) => key)]).toEqual([3, ["broken.pdf"]]);
    expect((await verify()).filter(({ code }) => !/^(copy|origins)_/.test(code))).toEqual([]);
    // Not by `forget`, which would write to the archive's old place.
    const ledger = Ledger.open(join(dir, "data"));
    ledger.commit(undefined, (commit) =>
      [...ledger.objects.ofSource(1)].forEach((object) => commit.drop(object)),
    );
    ledger.close();
    expect([await collect(mill.export()), await mill.search("Acme")]).toEqual([[], []]);
  });

  test.each(formats)("an archive of format %i gives back what was consumed or is gone", async (format) => {
    const files = JSON.parse(readFileSync(join(FORMATS, String(format), "archive.json"), "utf8"));
    const { mill, objects } = await project(
      { ...files, "in/.keep": "" },
      { sources: [{ output_path: "out", pipeline: "none" }] },
    );
    expect((await mill.rebuild()).status).toBe("succeeded");
    expect([await objects(), await collect(mill.verify())]).toEqual([
      ["a b.md Consumed", "copy.md Consumed", "gone.txt Gone"],
      [],
    ]);
  });
}
