import { expect, test } from "vitest";
import { splitNquad, splitTriple } from "../../src/rdf/statement.js";
import { collect, project } from "../support/project.js";
import { saved } from "../steps/structured.js";

const TURTLE = "@prefix : <urn:> . @prefix schema: <https://schema.org/> .\n";
const FILES = {
  "in/a.ttl": `${TURTLE} :ada schema:name "Ada", "Ada"@en, "Ada" ; :age 36 ; :home [ :city "Rome\\t\\"x\\"" ] .`,
  "in/b.trig": `${TURTLE} :ada schema:name "Ada" . :adam :age 7 . :g { :ada :age 36 }`,
  "in/c.txt": "Acme Corp was founded by Jane Smith in Paris.",
  "in/d.txt": "Acme Corporation opened an office in Berlin.",
};

async function ingested() {
  const steps = [
    { id: "base", type: "pipeline:resolved", exclude: ["*.trig"] },
    { id: "quads", type: "rdf", include: ["*.trig"], params: { keep_graphs: true } },
  ];
  const rules = [
    { name: "aged", construct: saved("CONSTRUCT { ?s a <urn:Aged> } WHERE { ?s <urn:age> ?n }") },
  ];
  const made = await project(FILES, { pipelines: { p: { steps } }, rules });
  expect((await made.ingest()).status).toBe("succeeded");
  const who = async (subject, predicate?, object?, graph?) =>
    (await made.mill.whoAsserts({ subject, predicate, object, graph })).assertions
      .map(({ by, name, step, rule }) => [name ?? by, step ?? rule].join(" ").trim())
      .sort();
  return { ...made, who };
}

test("a triple leads to the files that assert it now", async () => {
  const { who, mill, remove, ingest } = await ingested();
  expect(await who("urn:ada", "schema:name", '"Ada"')).toEqual(["a.ttl base.rdf", "b.trig quads"]);
  expect(await who("<urn:ada>", "https://schema.org/name", '"Ada"@EN')).toEqual(["a.ttl base.rdf"]);
  expect(await who("urn:ada", "urn:age", '"036"^^xsd:integer', "urn:g")).toEqual(["b.trig quads"]);
  expect(await who("urn:adam")).toEqual(["b.trig quads", "rule aged"]);
  expect([await who("urn:ad"), await who("urn:ada", "schema:name", '"Ad"')]).toEqual([[], []]);

  const triple = { subject: "urn:ada", predicate: "schema:name" };
  const first = await mill.whoAsserts(triple, { limit: 1 });
  const second = await mill.whoAsserts(triple, { limit: 1, after: first.next });
  expect({ assertions: [...first.assertions, ...second.assertions], next: second.next }).toEqual(
    await mill.whoAsserts(triple),
  );
  await expect(who("urn:ada", "urn:p", "Ada Lovelace")).rejects.toThrow(/double quotes/);
  await expect(who("urn:ada", "urn:p", '"a", "b"')).rejects.toMatchObject({ code: "bad_request" });

  remove("in/a.ttl");
  await ingest();
  expect(await who("urn:ada", "schema:name", '"Ada"')).toEqual(["b.trig quads"]);
});

test("every quad has an owner, and the two directions agree", async () => {
  const { mill, dir } = await ingested();
  const listed = new Set<string>();
  for (const path of Object.keys(FILES)) {
    for (let after: string | undefined = "0"; after;) {
      const { quads, next } = await mill.quadsOf(`${dir}/${path}`, { limit: 7, after });
      for (const quad of quads) listed.add(JSON.stringify([path.slice(3), ...Object.values(quad)]));
      after = next;
    }
  }
  const [found, kinds] = [new Set<string>(), new Set<string>()];
  for (const line of await collect(mill.export())) {
    const { triple, graph } = splitNquad(line);
    const [subject, predicate, object] = splitTriple(triple).map((term) => term.replace(/^<(.*)>$/, "$1"));
    const { assertions } = await mill.whoAsserts({ subject, predicate, object, graph });
    expect(assertions, line).not.toEqual([]);
    for (const { by, name, step } of assertions) {
      kinds.add(by);
      if (by === "file" && !graph.endsWith("/provenance"))
        found.add(JSON.stringify([name, subject, predicate, object, graph, step]));
    }
  }
  expect(found).toEqual(listed);
  expect([...kinds].sort()).toEqual(["file", "resolve", "rule", "run"]);
});
