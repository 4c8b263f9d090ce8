import type { Literal, NamedNode, Term } from "@rdfjs/types";
import { DataFactory } from "n3";
import { xsd } from "../../rdf/vocabulary.js";

/** N3.js keeps a literal as one string, and parses that each time that it is asked for a part. */
class TypedLiteral implements Literal {
  readonly termType = "Literal";
  readonly language = "";

  constructor(
    readonly value: string,
    readonly datatype: NamedNode,
  ) {}

  equals(other: Term | null | undefined): boolean {
    return (
      other?.termType === "Literal" && other.value === this.value && this.datatype.equals(other.datatype)
    );
  }
}

const STRING = DataFactory.namedNode(xsd("string"));

export const literal = (value: string, datatype: NamedNode = STRING): Literal =>
  new TypedLiteral(value, datatype);
