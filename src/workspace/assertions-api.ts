// What `whoAsserts` and `quadsOf` take and give.

/**
 * Each term is an IRI: bare, in angle brackets, or with a built-in prefix. An object may also be a literal, as in
 * N-Triples: `"Ada"`, `"Ada"@en`, `"7"^^xsd:integer`. Without an object, or without both it and the predicate, any will do.
 */
export interface TriplePattern {
  subject: string;
  predicate?: string;
  object?: string;
  /** Only in this graph. */
  graph?: string;
}

export interface PageOptions {
  limit?: number;
  /** The `next` of the page before. */
  after?: string;
}

export interface Assertion {
  /** What `resolve` says of an entity, and what provenance says of a run, come from no one file. */
  by: "file" | "rule" | "resolve" | "run";
  graph: string;
  /** The file's IRI, hash and name. */
  file?: string;
  sha256?: string;
  name?: string;
  /** The id of the step that gave it. Not set for what Quadmill itself says of a File or an Object. */
  step?: string;
  rule?: string;
}

export interface AssertionPage {
  assertions: Assertion[];
  next?: string;
}

/** IRIs are bare, and a literal is as in N-Triples, so it can be given as a TriplePattern. */
export interface AssertedQuad extends Required<TriplePattern> {
  step?: string;
}

export interface QuadPage {
  quads: AssertedQuad[];
  next?: string;
}
