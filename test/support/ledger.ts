import { createHash, randomUUID } from "node:crypto";
import { onTestFinished } from "vitest";
import { DEFAULT_GRAPH, DEFAULT_PROCESSOR, sourceSchema } from "../../src/config/schema.js";
import { Ledger } from "../../src/ledger/ledger.js";
import { encodeKey, objectIri, runIri } from "../../src/rdf/iri.js";
import { qm, rdf } from "../../src/rdf/vocabulary.js";

export const sha256Of = (content: string | Uint8Array) => createHash("sha256").update(content).digest("hex");

/** A source of a real ledger, whose objects are committed directly. Closed when the current test ends. */
export function ledgerSource(dataDir: string, { name = "test", graph = DEFAULT_GRAPH } = {}) {
  const ledger = Ledger.open(dataDir);
  onTestFinished(() => ledger.close());
  const root = `s3://lake/${name}/`;
  const settings = sourceSchema.parse({ name, input_path: root, graph_name: graph });
  const sourceId = ledger.sources.add({ name, root, only: null, settings });
  const profile = ledger.sources.ensureProfile({
    sourceId,
    graph,
    processor: DEFAULT_PROCESSOR,
    pipelineId: "plid-0",
    archive: "",
  });
  const uuid = randomUUID();
  const provenance = [`<${runIri(uuid)}> <${rdf("type")}> <${qm("Run")}>`];
  const runId = ledger.runs.begin({ uuid, sourceId, graph, provenance, manifest: {} });

  return {
    ledger,
    root,
    graph,
    /** Commits an object whose one step gave these statements, in place of what the key held. Gives its hash. */
    async put(key: string, statements: string[] = [], content = statements.join("\n") || key) {
      const sha256 = sha256Of(content);
      const result = await ledger.results.put(randomUUID(), sha256, { node: uuid, statements: [statements] });
      const iri = objectIri(root + encodeKey(key), sha256);
      const object = {
        sourceId,
        profileId: profile.id,
        key,
        iri,
        sha256,
        size: content.length,
        mediaType: "text/plain",
        modifiedMs: 0,
        version: "1",
        metadata: {},
        phase: "present",
        archive: null,
        linkedTo: null,
        due: null,
      } as const;
      ledger.commit(runId, (commit) => {
        const old = ledger.objects.present(sourceId, key);
        if (old && old.iri !== iri) commit.drop(old);
        commit.put(object, [{ resultId: result.id, stepId: "step", published: true }]);
      });
      return sha256;
    },
    remove(key: string) {
      ledger.commit(runId, (commit) => commit.drop(ledger.objects.present(sourceId, key)!));
    },
  };
}
