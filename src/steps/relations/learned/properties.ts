// The properties that the model knows. Their order is that of its weights, and of the facts of a sentence.
import { qm, schema } from "../../../rdf/vocabulary.js";
import type { Kind } from "./tokens.js";
import type { Cue } from "./word-groups.js";

export interface Property {
  name: string;
  iri: string;
  subject: Kind;
  objects: readonly Kind[];
  /** Outside an article, one of these must stand near the pair, or the pair must have one of the `shapes`. */
  cues: readonly Cue[];
  /** The groups of all the tokens from one end to the other. */
  shapes?: RegExp;
  symmetric?: boolean;
}

const property = (
  iri: string,
  subject: Kind,
  objects: Kind[],
  cues: Cue[],
  more: Partial<Property> = {},
): Property => ({ name: iri.replace(/.*[/#:]/, ""), iri, subject, objects, cues, ...more });
const symmetric = true;

export const PROPERTIES: readonly Property[] = [
  property(schema("worksFor"), "P", ["O"], ["ROLE", "WORK", "LEAD", "JOIN"], { shapes: /^P of O$/ }),
  property(schema("memberOf"), "P", ["O"], ["MEMBER", "PLAY", "MUSICIAN", "JOIN"]),
  property(schema("alumniOf"), "P", ["O"], ["STUDY", "DEGREE"]),
  property(schema("birthPlace"), "P", ["L"], ["BORN"]),
  property(schema("deathPlace"), "P", ["L"], ["DIED"]),
  property(schema("homeLocation"), "P", ["L"], ["LIVE"]),
  property(schema("nationality"), "P", ["N", "L"], ["CITIZEN"], {
    shapes: /(BE|,) the (\S+ ){0,2}N$|^N (\S+ ){0,2}P$/,
  }),
  property(schema("birthDate"), "P", ["D"], ["BORN"], { shapes: /^P \( D$/ }),
  property(schema("deathDate"), "P", ["D"], ["DIED"], { shapes: /^P \( D - D$/ }),
  property(schema("spouse"), "P", ["P"], ["WED", "SPOUSE"], { symmetric }),
  property(schema("children"), "P", ["P"], ["CHILD", "PARENT", "BORN"]),
  property(schema("sibling"), "P", ["P"], ["SIBLING"], { symmetric }),
  property(schema("founder"), "O", ["P"], ["FOUNDED", "FOUNDER"]),
  property(schema("foundingDate"), "O", ["D"], ["FOUNDED"]),
  property(schema("location"), "O", ["L"], ["BASED"], { shapes: /^O (, )?of L$|^O , the L / }),
  property(
    schema("parentOrganization"),
    "O",
    ["O"],
    ["BOUGHT", "BUY", "PURCHASE", "SOLD", "OWNS", "OWNED", "OWNER", "UNIT", "PART", "MOST"],
    { shapes: /V over/ },
  ),
  property(qm("investsIn"), "O", ["O"], ["INVEST", "STAKE", "HOLDER", "FUNDING", "SHARES", "SOME"]),
  property(qm("supplies"), "O", ["O"], ["SUPPLY", "CLIENT", "CONTRACT"]),
  property(qm("partnerOf"), "O", ["O"], ["PARTNER"], { symmetric }),
  property(qm("competitorOf"), "O", ["O"], ["RIVAL"], { symmetric }),
  property(schema("containedInPlace"), "L", ["L"], ["TOWN", "BASED"], { shapes: /^L , L$/ }),
];
