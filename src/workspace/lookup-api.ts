// What the library's `entity` and `paths` take and give. docs/lookup.md describes them.

/** A node of the graph. One with no name has its IRI as `name`. */
export interface Thing {
  iri: string;
  name: string;
  types: string[];
}

export interface LiteralValue {
  value: string;
  datatype?: string;
  language?: string;
}

/** A passage that states a fact, and what it adds to the fact. */
export interface Citation {
  /** The doc:name of the file. */
  name: string;
  /** The IRIs of the file and of the chunk. */
  file: string;
  chunk: string;
  page?: number;
  /** The words that say so. */
  evidence: string;
  role?: string;
  verb?: string;
  start?: string;
  end?: string;
  confidence?: number;
  ended?: true;
}

export interface Fact {
  subject: Thing;
  property: string;
  object: Thing | LiteralValue;
  roles?: string[];
  /** For qm:related: the words that join the two. */
  verbs?: string[];
  start?: string;
  end?: string;
  /** The highest that a statement has. */
  confidence?: number;
  ended?: true;
  /** How many statements it has. A fact from a table or a rule has none, and so no citations. */
  statements: number;
  citations: Citation[];
}

/** Another IRI of an entity. One that `resolve` merged has a `spelling` and a `reason`. */
export interface Merge {
  iri: string;
  spelling?: string;
  reason?: string;
  /** The name that it was joined to. */
  merged_with?: string;
}

export interface Neighbour extends Thing {
  /** The properties that link it to the entity, in either direction. */
  properties: string[];
}

export interface Entity extends Thing {
  names: string[];
  merges: Merge[];
  /** How many chunks mention it. */
  mentions: number;
  facts: Fact[];
  /** How many facts there are, with those that `limit` left out. */
  total_facts: number;
  /** The other ends of `facts`. */
  neighbours: Neighbour[];
}

interface LookupOptions {
  /** Also the facts that have ended. */
  include_ended?: boolean;
  /** Only what this graph says. */
  graph?: string;
  signal?: AbortSignal;
}

export interface EntityOptions extends LookupOptions {
  /** How many facts, from 1 to 500; 50 if left out. */
  limit?: number;
  /** Only the facts of this property: an IRI, or a name such as schema:worksFor. */
  property?: string;
}

export interface PathOptions extends LookupOptions {
  /** How many paths, from 1 to 50; 5 if left out. */
  limit?: number;
  /** The most steps that a path may have, from 1 to 6; 4 if left out. */
  max_length?: number;
}

export interface Path {
  /** From one end to the other. */
  nodes: Thing[];
  /** What links each node to the next, in the same order. A step may have several facts, which point either way. */
  facts: Fact[];
}

export interface Paths {
  from: Thing;
  to: Thing;
  /** Shortest first. */
  paths: Path[];
  /** True if some links were too many to follow, so that a path may have been missed. */
  truncated: boolean;
}
