import { createHash } from "node:crypto";
import { expect, test } from "vitest";
import { project } from "../support/project.js";
import { filesOf, withResolve } from "./project.js";

const ENTITY = "urn:quadmill:entity:";

/** Each row has files, and the nodes that they give. No two rows share a name, so one graph holds them all. */
const JOINED = [
  [["O IMF", "O International Monetary Fund"], "Organization: IMF | International Monetary Fund"],
  [
    ["O Zarkos", "O Zarkos Corp.", "O Zarkos Corporation"],
    "Organization: Zarkos | Zarkos Corp. | Zarkos Corporation",
  ],
  [["P Brantex", "O Brantex", "O Brantex;"], "Organization: Brantex"],
  [["P Zoë Müller", "P Dr Zoe Muller"], "Person: Dr Zoe Muller | Zoë Müller"],
  [
    ["P J. R. Okwell", "P Jon R. Okwell", "P Jon Okwell"],
    "Person: J. R. Okwell | Jon Okwell | Jon R. Okwell",
  ],
  [["P Solvaker", "P Ingrid Solvaker"], "Person: Ingrid Solvaker | Solvaker"],
  [["O Tidewick", "O Tidewick Holdings"], "Organization: Tidewick | Tidewick Holdings"],
  [["O Big Blue", "O Quorn Machines=Big Blue"], "Organization: Big Blue | Quorn Machines"],
  [
    ["O Purvane", "O Purvane Courier=Purvane", "O Purvane Courier Corp"],
    "Organization: Purvane | Purvane Courier | Purvane Courier Corp",
  ],
  [["L U.S.", "L United States"], "Place: U.S. | United States"],
];
const APART = [
  ["P Ann Lee", "P Bob Lee", "P Lee"],
  ["O Sonix Corp", "O Sonix Music", "O Sonix Corp of America"],
  ["O Bolt AG", "O Bolt Inc", "O Bolt"],
  ["O WBC", "O World Boxing Council", "O Western Broadcasting Centre"],
  ["P Tom Hale", "P Tom Hale Jr"],
  ["P Ed Vane", "P Mrs Ed Vane"],
  ["L Fenton", "P Mary Fenton"],
  ["O Sat", "O Southern Air Transport"],
];

test("spellings of one thing become one node", async () => {
  const { ingest, nodes } = await withResolve(filesOf(JOINED.flatMap(([files]) => files)));
  expect((await ingest()).errors).toEqual([]);
  expect(await nodes()).toEqual(JOINED.map(([, node]) => node).sort());
});

test("names that may be two things stay two nodes", async () => {
  const { ingest, nodes } = await withResolve(filesOf(APART.flat()));
  await ingest();
  const labels = (await nodes()).map((node) => node.split(": ")[1]);
  expect(labels.sort()).toEqual(
    APART.flat()
      .map((item) => item.slice(2))
      .sort(),
  );
});

test.each(["O Hurlock Securities", "O E.F. Hurlock Group"])(
  "one file's clipping of a name does not outweigh %j",
  async (rival) => {
    const { ingest, select } = await withResolve(filesOf(["O Hurlock", "O Hurlock LBO=Hurlock", rival]));
    await ingest();
    expect(await select("SELECT DISTINCT ?node { [] schema:mentions ?node }")).toHaveLength(3);
  },
);

test("a merge keeps the other IRI, says why, and leaves with the file that justified it", async () => {
  const { ingest, select, graph, write, remove } = await withResolve(filesOf(["O IMF", "P Ann Lee"]));
  await ingest();
  const before = await graph();

  write({ "in/full.txt": "O International Monetary Fund" });
  await ingest();
  const node = `${ENTITY}Organization:international%20monetary%20fund`;
  expect(
    await select(
      "SELECT ?node ?old ?reason ?with { ?old owl:sameAs ?node ; qm:mergeReason ?reason ; qm:mergedWith ?with }",
    ),
  ).toEqual([`${node} ${ENTITY}Organization:imf acronym International Monetary Fund`]);
  expect(await select(`SELECT ?label { <${node}> skos:prefLabel ?label }`)).toEqual([
    "International Monetary Fund",
  ]);
  expect(await select(`SELECT ?file { ?file schema:mentions <${node}> }`)).toHaveLength(2);

  remove("in/full.txt");
  await ingest();
  expect(await graph()).toEqual(before);
});

test("a second candidate undoes a merge, and forgetting it brings the merge back", async () => {
  const { ingest, nodes, write, mill } = await withResolve(filesOf(["P Lee", "P Ann Lee"]));
  await ingest();
  write({ "in/bob.txt": "P Bob Lee" });
  await ingest();
  expect(await nodes()).toEqual(["Person: Ann Lee", "Person: Bob Lee", "Person: Lee"]);
  await mill.forget({ file: createHash("sha256").update("P Bob Lee").digest("hex") });
  expect(await nodes()).toEqual(["Person: Ann Lee | Lee"]);
});

test("the pipeline resolved joins facts of prose across spellings", async () => {
  const files = filesOf([
    "Ingrid Solvaker founded Fjordlys Sensors Ltd in 2011.",
    "Tidewick Instruments acquired Fjordlys Sensors last year.",
  ]);
  const { ingest, select } = await project(files, { sources: [{ pipeline: "resolved" }], pipelines: {} });
  await ingest();
  const founders = `SELECT ?owner ?company ?founder { ?c schema:parentOrganization/skos:prefLabel ?owner ;
    skos:prefLabel ?company ; schema:founder/skos:prefLabel ?founder . [] rdf:subject ?c ; rdf:predicate schema:parentOrganization }`;
  expect(await select(founders)).toEqual(["Tidewick Instruments Fjordlys Sensors Ltd Ingrid Solvaker"]);
});
