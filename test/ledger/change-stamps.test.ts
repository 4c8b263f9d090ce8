import { expect, test } from "vitest";
import { openView } from "../../src/ledger/graph/open-view.js";
import { project } from "../support/project.js";
import { scratch } from "../support/scratch.js";

test("each entry of the change log has its commit's time and run, a rule's too; forget has no run", async () => {
  const dir = scratch();
  const files = { "in/.keep": "", "copy.rq": "CONSTRUCT { ?s <urn:q> ?o } WHERE { ?s <urn:text> ?o }" };
  const rules = [{ name: "copy", construct: `${dir}/copy.rq` }];
  const { ingest, mill, write } = await project(files, { rules, dir });
  await ingest();
  const view = openView(mill.config.data_dir);
  const [start, startMs] = [view.head(), Date.now()];
  write({ "in/a.txt": "word" });
  const { run_id } = await ingest();
  await mill.forget({ file: `${dir}/in/a.txt` });
  const changes = [...view.changesAfter(start)!];
  view.close();
  expect(changes.map(({ run }) => run)).toEqual([run_id, run_id, null, null]);
  for (const { timeMs } of changes) expect(timeMs).toBeGreaterThanOrEqual(startMs);
});
