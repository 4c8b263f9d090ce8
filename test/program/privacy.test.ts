// What deidentify and the pii guard remove must be nowhere that Quadmill writes.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { inflateRawSync } from "node:zlib";
import Sqlite from "better-sqlite3";
import { expect, test } from "vitest";
import { quadmill } from "../support/cli.js";
import { project } from "../support/project.js";
import { scratch, writeFiles } from "../support/scratch.js";

const SECRETS = ["Vandermolen", "Quorrelby", "ilse.v", "7946 0958", "4111 1111", "Harbour Road"];
const KEY = "a key that is long enough";

const MAIL = `From: Ilse Vandermolen <ilse.v@example.org>
Subject: About Tom Quorrelby
MIME-Version: 1.0
Content-Type: multipart/mixed; boundary=b

--b

Ilse Vandermolen works for Initech Ltd. She lives at 12 Harbour Road. Call +44 20 7946 0958 about the marmalade.
--b
Content-Type: text/plain
Content-Disposition: attachment; filename="quorrelby_notes.txt"

Tom Quorrelby paid with 4111 1111 1111 1111.
--b--
`;

/** Every byte of the folder, and every row of the ledger with its compressed parts unpacked. */
function everythingIn(dataDir: string): string {
  const files = readdirSync(dataDir, { recursive: true, withFileTypes: true }).filter((entry) =>
    entry.isFile(),
  );
  const texts = files.map((entry) => readFileSync(join(entry.parentPath, entry.name), "latin1"));
  const db = new Sqlite(join(dataDir, "ledger.sqlite"));
  for (const table of db.prepare("SELECT name FROM sqlite_schema WHERE type = 'table'").pluck().all()) {
    for (const cell of db.prepare(`SELECT * FROM "${table}"`).raw().all().flat()) {
      try {
        texts.push(inflateRawSync(cell as Buffer).toString());
      } catch {
        texts.push(String(cell));
      }
    }
  }
  db.close();
  return texts.join("\n");
}

const leaksIn = (text: string) =>
  [...SECRETS, KEY].filter((secret) => text.toLowerCase().includes(secret.toLowerCase()));

const config = (steps: string, guards = "") => `
sources: [{ name: in, input_path: in, pipeline: p }]
pipelines:
  p:
    steps: [{ id: text, type: text }, ${steps}]
    guards: [${guards}]`;

const after = (id: string) =>
  `{ id: metadata, type: metadata, after: [${id}] }, { id: chunk, type: chunk, after: [${id}] }, ` +
  "{ id: entities, type: entities, after: [chunk], params: { mentions: true } }, " +
  "{ id: relations, type: relations, after: [entities] }";

/** Ingests, and gives all that was printed or stored. */
async function ingested(cwd: string, env = {}) {
  const ingest = await quadmill(["ingest", "--json"], { cwd, env });
  const exported = await quadmill(["export"], { cwd, env });
  const all = [ingest.stdout, ingest.stderr, exported.stdout, everythingIn(join(cwd, ".quadmill"))].join(
    "\n",
  );
  return { manifest: JSON.parse(ingest.stdout), graph: exported.stdout, all };
}

test("what deidentify removes is nowhere; facts stay between surrogates, which follow the key", async () => {
  const clean = '{ id: clean, type: deidentify, after: [text], params: { mode: surrogate, key: "${KEY}" } }';
  const cwd = scratch({
    "in/a.eml": MAIL,
    "quadmill.yaml": config(`${clean}, ${after("clean")}`, "{ type: pii, after: clean }"),
  });
  const fact = /<urn:quadmill:entity:Person:\S+> <https:\/\/schema.org\/worksFor> \S+/;

  const first = await ingested(cwd, { KEY });
  expect(first.manifest).toMatchObject({ status: "succeeded" });
  expect(first.graph).toMatch(/marmalade/);
  expect(leaksIn(first.all)).toEqual([]);

  const second = await ingested(cwd, { KEY: `${KEY}, and changed` });
  expect(fact.exec(second.graph)![0]).not.toBe(fact.exec(first.graph)![0]);
  expect(leaksIn(second.all)).toEqual([]);
});

test("what the pii guard blocks is nowhere, and lands once the guard is gone", async () => {
  const steps = "{ id: chunk, type: chunk, after: [text] }";
  const cwd = scratch({
    "in/a.eml": MAIL,
    "in/b.txt": "The marmalade is ready.",
    "quadmill.yaml": config(steps, "{ type: pii, after: chunk }"),
  });
  const blocked = await ingested(cwd);
  expect(blocked.manifest.errors).toMatchObject([
    { key: "a.eml", code: "blocked", message: expect.stringMatching(/kind phone/) },
  ]);
  expect(blocked.manifest.steps["chunk-guard"]).toMatchObject({ executed: 1 });
  expect(blocked.graph).toContain("The marmalade is ready.");
  expect(leaksIn(blocked.all)).toEqual([]);

  // This also shows that the search for leaks can find them, in the data folder alone.
  writeFiles(cwd, { "quadmill.yaml": config(steps) });
  expect((await ingested(cwd)).graph).toContain("Vandermolen");
  expect(leaksIn(everythingIn(join(cwd, ".quadmill")))).toEqual(SECRETS);
});

test("a step that would read around deidentify is refused", async () => {
  const steps = [
    { id: "text", type: "text" },
    { id: "clean", type: "deidentify", after: ["text"] },
    { id: "metadata", type: "metadata", after: ["text"] },
  ];
  const { ingest } = await project({ "in/a.eml": MAIL }, { pipelines: { p: { steps } } });
  await expect(ingest()).rejects.toThrow(
    'it would get what "clean" removes from "text"; put it after "clean"',
  );
});
