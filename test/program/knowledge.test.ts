import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { quadmill } from "../support/cli.js";
import { conforms } from "../support/conforms.js";
import { collect, project } from "../support/project.js";
import { scratch } from "../support/scratch.js";

const inRepository = (path: string) => fileURLToPath(new URL(`../../${path}`, import.meta.url));

test("the examples answer a question from two files, citing both; a fact leaves with its last passage", async () => {
  const { dir, ingest, select, remove, mill } = await project({}, { sources: [{ pipeline: "knowledge" }] });
  cpSync(inRepository("examples"), join(dir, "in"), { recursive: true });
  expect(await ingest()).toMatchObject({ status: "succeeded" });

  expect(await select(readFileSync(inRepository("config/queries/founders.rq"), "utf8"))).toEqual([
    "Ingrid Solvaker Fjordlys Sensors fjordlys-review.docx 2025-04-17-board.txt",
    "Ingrid Solvaker Fjordlys Sensors fjordlys-review.docx fjordlys-acquisition.html",
  ]);
  const quoted = await select(
    "SELECT (CONTAINS(?text, ?words) AS ?in) { ?fact qm:evidence ?words ; qm:chunk/doc:content ?text }",
  );
  expect(new Set(quoted)).toEqual(new Set(["true"]));
  expect(await conforms((await collect(mill.export())).join("\n"))).toEqual([]);

  const owned = () =>
    select("SELECT ?name { ?company schema:parentOrganization ?parent ; rdfs:label ?name }");
  remove("in/news");
  await ingest();
  expect(await owned()).toEqual(["Fjordlys Sensors"]);
  remove("in/meetings");
  await ingest();
  expect(await owned()).toEqual([]);
  expect(await select("SELECT ?fact { ?fact rdf:predicate schema:parentOrganization }")).toEqual([]);
});

test("the pipelines in the manual are valid", async () => {
  const pages = ["knowledge", "privacy"].map((name) => readFileSync(inRepository(`docs/${name}.md`), "utf8"));
  const pipelines = [...pages.join("").matchAll(/```yaml\npipelines:\n(.*?)```/gs)].map(([, text]) => text);
  expect(pipelines).toHaveLength(3);
  const cwd = scratch({ "quadmill.yaml": `pipelines:\n${pipelines.join("")}` });
  expect(await quadmill(["validate"], { cwd })).toMatchObject({ code: 0 });
});
