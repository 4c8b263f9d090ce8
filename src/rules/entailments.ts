// The RDFS and OWL entailments that `infer` applies, as parts of SPARQL. Their ids are those of OWL 2 RL.
import { owl, rdfs } from "../rdf/vocabulary.js";
import { membersOf, readOf } from "./reads.js";

export interface Level {
  /** What follows, and from what. Every solution must give a valid triple. */
  entailments: [head: string, body: string][];
  /** The triples that state a schema. */
  schema: string[];
  /** Patterns that bind ?class or ?property to each one whose triples the schema can use or give. */
  mentions: string[];
}

const either = (predicate: string, name: string) =>
  `{ ${name} ${predicate} [] } UNION { [] ${predicate} ${name} }`;

const RDFS: Level = {
  entailments: [
    // scm-sco, scm-spo
    ["?a rdfs:subClassOf ?b", "?a rdfs:subClassOf+ ?b FILTER (?a != ?b && isIRI(?b))"],
    ["?a rdfs:subPropertyOf ?b", "?a rdfs:subPropertyOf+ ?b FILTER (?a != ?b && isIRI(?b))"],
    // prp-spo1, prp-dom, prp-rng, cax-sco
    ["?s ?q ?o", "?p rdfs:subPropertyOf ?q . ?s ?p ?o FILTER isIRI(?q)"],
    ["?s a ?c", "?p rdfs:domain ?c . ?s ?p ?o FILTER isIRI(?c)"],
    ["?o a ?c", "?p rdfs:range ?c . ?s ?p ?o FILTER (isIRI(?c) && isIRI(?o))"],
    ["?s a ?d", "?c rdfs:subClassOf ?d . ?s a ?c FILTER isIRI(?d)"],
  ],
  schema: ["subClassOf", "subPropertyOf", "domain", "range"].map((name) => readOf(rdfs(name))),
  mentions: [
    either("rdfs:subClassOf", "?class"),
    either("rdfs:subPropertyOf", "?property"),
    "?property rdfs:domain|rdfs:range ?class",
  ],
};

const OWL: Level = {
  entailments: [
    // scm-eqc1, scm-eqp1
    [
      "?a rdfs:subClassOf ?b",
      "?a owl:equivalentClass|^owl:equivalentClass ?b FILTER (?a != ?b && isIRI(?a) && isIRI(?b))",
    ],
    [
      "?a rdfs:subPropertyOf ?b",
      "?a owl:equivalentProperty|^owl:equivalentProperty ?b FILTER (?a != ?b && isIRI(?a) && isIRI(?b))",
    ],
    // prp-inv1 and prp-inv2, prp-symp, prp-trp
    ["?o ?q ?s", "?p owl:inverseOf|^owl:inverseOf ?q . ?s ?p ?o FILTER (isIRI(?q) && isIRI(?o))"],
    ["?o ?p ?s", "?p a owl:SymmetricProperty . ?s ?p ?o FILTER isIRI(?o)"],
    ["?s ?p ?o", "?p a owl:TransitiveProperty . ?s ?p ?between . ?between ?p ?o"],
    ...RDFS.entailments,
  ],
  schema: [
    ...RDFS.schema,
    ...["equivalentClass", "equivalentProperty", "inverseOf"].map((name) => readOf(owl(name))),
    ...["SymmetricProperty", "TransitiveProperty"].map((name) => membersOf(owl(name))),
  ],
  mentions: [
    ...RDFS.mentions,
    either("owl:equivalentClass", "?class"),
    either("owl:equivalentProperty|owl:inverseOf", "?property"),
    "{ ?property a owl:SymmetricProperty } UNION { ?property a owl:TransitiveProperty }",
  ],
};

export const LEVELS = { rdfs: RDFS, owl: OWL };
