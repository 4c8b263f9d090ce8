// Asks the store, search and verify, and compares their answers with the model's.
import { join } from "node:path";
import { expect } from "vitest";
import { sha256Of } from "../ledger.js";
import { textsIn } from "../project.js";
import { codesOf, hitsIn } from "../versions.js";
import { outcomeOf, standing } from "./rules.js";
import type { DataFolder, World } from "./world.js";

const distinct = (rows: string[]) => [...new Set(rows)].sort();

const versionsIn = (world: World, folder: DataFolder) =>
  folder.sources.flatMap(({ memory, settings }) =>
    standing(memory, settings, world.outage).map((version) => ({ ...version, ...settings })),
  );

/** The answer's rows, with texts in place of their hashes and no scratch folder. */
async function ask(world: World, folder: DataFolder, sparql: string) {
  const rows: string[] = await (await world.open(folder)).select(sparql);
  const textOf = (hash: string) => [...world.texts].find((text) => sha256Of(text).startsWith(hash)) ?? hash;
  return distinct(
    rows.map((row) =>
      decodeURIComponent(row)
        .replace(/[0-9a-f]{16,}/g, textOf)
        .replaceAll(`file://${world.dir}/`, "")
        .replace(/urn:(sha256:|quadmill:ns#)/g, "")
        .trim(),
    ),
  );
}

/** Between runs, an object may still be in the graph that its source had before. */
export async function compareObjects(world: World, folder: DataFolder, { graphs }: { graphs: boolean }) {
  const found = await ask(
    world,
    folder,
    `SELECT ${graphs ? "?g" : ""} ?o ?state ?newer { GRAPH ?g { ?o qm:state ?state OPTIONAL { ?o qm:replacedBy ?newer } } }`,
  );
  const expected = versionsIn(world, folder).map(({ graph, inbox, key, text, state, replacedBy }) =>
    [graphs && graph, `${inbox}/${key}#${text}`, state, replacedBy && `${inbox}/${key}#${replacedBy.text}`]
      .filter(Boolean)
      .join(" "),
  );
  expect(found, "the objects").toEqual(distinct(expected));
}

/** At any moment, a label that the rules would not give must come with a finding. */
export async function expectNoQuietStaleness(world: World, folder: DataFolder) {
  const allowed = versionsIn(world, folder)
    .filter(
      ({ speaks, text, pipeline }) =>
        speaks && outcomeOf(text, { ...pipeline, downIn: undefined }, -1) === "good",
    )
    .map(({ graph, text, pipeline }) => `${graph} ${pipeline.prefix}${text}`);
  const labels = await ask(world, folder, "SELECT ?g ?label { GRAPH ?g { ?file <urn:label> ?label } }");
  const extra = labels.filter((label) => !allowed.includes(label));
  if (extra.length === 0) return;
  expect(codesOf(await (await world.open(folder)).verify()), `the findings for ${extra.join()}`).toContain(
    "stale",
  );
}

/** Only after each source has run, with nothing failing for now. */
export async function compareFacts(world: World, folder: DataFolder) {
  const versions = versionsIn(world, folder);
  const labelled = versions.filter(
    ({ speaks, text, pipeline }) => speaks && outcomeOf(text, pipeline, world.outage) === "good",
  );
  const expected = [
    ...versions.map(
      ({ graph, text }) => `${graph} ${text} http://ontology.naas.ai/abi/document/sha256 ${text}`,
    ),
    ...labelled.map(({ graph, text, pipeline }) => `${graph} ${text} urn:label ${pipeline.prefix}${text}`),
    ...versions
      .filter(({ speaks, pipeline }) => speaks && pipeline.rated)
      .map(({ graph, text }) => `${graph} ${text} urn:rate ${world.rate}`),
  ];
  const facts =
    "SELECT ?g ?file ?p ?o { VALUES ?p { doc:sha256 <urn:label> <urn:rate> } GRAPH ?g { ?file ?p ?o } }";
  expect(await ask(world, folder, facts), "the facts").toEqual(distinct(expected));

  const opened = await world.open(folder);
  for (const graph of [undefined, ...new Set(versions.map(({ graph }) => graph))]) {
    const here = labelled.filter((version) => (graph ?? version.graph) === version.graph);
    const states = here.map(
      ({ text, state, replacedBy }) =>
        `${text} ${replacedBy ? "replaced" : state === "Gone" ? "gone" : "current"}`,
    );
    const hits = await hitsIn(opened, { graph });
    const textOf = (hit: string) => hit.split(" ")[0];
    expect(hits.map(textOf).sort(), "the hits").toEqual(distinct(states.map(textOf)));
    // A file that several objects hold is current if one of them is, and else has the state of any.
    const current = distinct(states.filter((state) => state.endsWith(" current")));
    expect(hits.slice(0, current.length).sort(), "the first hits").toEqual(current);
    expect(states, "the states of hits").toEqual(expect.arrayContaining(hits));
  }

  const findings = await opened.verify();
  expect(
    findings.filter(({ code }) => code !== "stale"),
    "the findings",
  ).toEqual([]);
  const stale = (sources) =>
    sources.some(({ memory, settings }) =>
      standing(memory, settings, world.outage).some(({ isLastGood }) => isLastGood),
    );
  expect(distinct(codesOf(findings)), `stale findings ${JSON.stringify(findings)}`).toEqual(
    stale(folder.sources) ? ["stale"] : [],
  );
  expect(
    opened.mill.status().sources.map(({ stale }) => stale.length > 0),
    "stale in status",
  ).toEqual(folder.sources.map((source) => stale([source])));
}

export function expectNothingLost({ deleted, dir }: World) {
  for (const { text, archive } of deleted)
    expect(Object.values(textsIn(join(dir, archive))), `the archive ${archive}`).toContain(text);
}
