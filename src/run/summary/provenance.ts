import type { Pipeline } from "../../pipeline/contract.js";
import { pipelineIri, runIri } from "../../rdf/iri.js";
import { dateTimeTerm, stringTerm, type Triple } from "../../rdf/statement.js";
import { prov, qm, rdf } from "../../rdf/vocabulary.js";
import type { Manifest } from "../../workspace/manifest.js";

/** What the provenance graph says of a run and its pipeline, for as long as something that it made is in the graph. */
export function runProvenance(manifest: Manifest, pipeline: Pipeline): Triple[] {
  const [run, plan] = [runIri(manifest.run_id), pipelineIri(pipeline.id)];
  const rows = [
    [run, rdf("type"), `<${prov("Activity")}>`],
    [run, rdf("type"), `<${qm("Run")}>`],
    [run, qm("source"), stringTerm(manifest.source)],
    [run, prov("startedAtTime"), dateTimeTerm(Date.parse(manifest.started_at))],
    [run, prov("used"), `<${plan}>`],
    [plan, rdf("type"), `<${prov("Plan")}>`],
    [plan, rdf("type"), `<${qm("Pipeline")}>`],
    ...pipeline.nodes.flatMap(({ uuid, type, version }) => [
      [plan, qm("step"), `<urn:uuid:${uuid}>`],
      [`urn:uuid:${uuid}`, rdf("type"), `<${qm("Step")}>`],
      [`urn:uuid:${uuid}`, qm("stepType"), stringTerm(type)],
      [`urn:uuid:${uuid}`, qm("version"), stringTerm(version)],
    ]),
  ];
  return rows.map(([subject, predicate, term]) => `<${subject}> <${predicate}> ${term}`);
}
