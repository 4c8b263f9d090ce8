import { readFileSync } from "node:fs";
import { DataFactory, Parser, Store } from "n3";
import SHACLValidator from "rdf-validate-shacl";
import { PREFIXES } from "../../src/rdf/vocabulary.js";

export const readOntology = (name: "quadmill" | "shapes") =>
  new Parser().parse(readFileSync(new URL(`../../ontology/${name}.ttl`, import.meta.url), "utf8"));

/** The qm: and doc: terms of these quads that the vocabulary does not describe. */
export function undeclaredTerms(quads) {
  const declared = new Set(readOntology("quadmill").map(({ subject }) => subject.value));
  const used = quads
    .flatMap(({ subject, predicate, object }) => [subject, predicate, object])
    .filter((term) => term.termType === "NamedNode")
    .map((term) => term.value);
  return [...new Set(used)].filter(
    (iri) =>
      [PREFIXES.qm, PREFIXES.doc].some((base) => iri.startsWith(base) && iri !== base) && !declared.has(iri),
  );
}

/** A line for each SHACL violation and each undeclared term in an export; none if it conforms. */
export async function conforms(nquads: string): Promise<string[]> {
  const quads = new Parser({ format: "application/n-quads" }).parse(nquads);
  if (quads.length === 0) return ["there are no quads to check"];
  const problems = undeclaredTerms(quads).map((iri) => `<${iri}> is not in the vocabulary`);

  // One file may have other names and times in another graph, so each is checked alone, with its provenance.
  const graphs = new Map<string, Store>();
  for (const { subject, predicate, object, graph } of quads) {
    const name = graph.value.replace(/\/provenance$/, "");
    if (!graphs.has(name)) graphs.set(name, new Store());
    graphs.get(name)!.add(DataFactory.quad(subject, predicate, object));
  }
  for (const data of graphs.values()) {
    const report = await new SHACLValidator(new Store(readOntology("shapes"))).validate(data);
    for (const { focusNode, path, sourceConstraintComponent, message } of report.results) {
      const constraint = sourceConstraintComponent.value.replace(/.*#|ConstraintComponent/g, "");
      const where = path?.termType === "NamedNode" ? ` <${path.value}>` : "";
      problems.push(`<${focusNode.value}>${where} breaks ${constraint}: ${message[0]?.value ?? ""}`);
    }
  }
  return problems;
}
