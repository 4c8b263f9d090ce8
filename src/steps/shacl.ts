// A guard that checks a step's quads against SHACL Core shapes.
import { readFile } from "node:fs/promises";
import type { Quad, Term } from "@rdfjs/types";
import { Parser } from "n3";
import type SHACLValidator from "rdf-validate-shacl";
import { z } from "zod";
import { messageOf } from "../errors.js";
import { defineGuard } from "../pipeline/define/guard.js";
import { SH, spelledByValue } from "./shacl-values.js";

const OWL_IMPORTS = "http://www.w3.org/2002/07/owl#imports";

const params = z.strictObject({
  /** Turtle files. */
  shapes: z.union([z.string().min(1), z.array(z.string().min(1)).min(1)], {
    error: "expected the path of a Turtle file of shapes, or a list of paths",
  }),
  /** The least severity that counts. */
  severity: z.enum(["violation", "warning", "info"]).default("violation"),
});
type Params = z.infer<typeof params>;

const IGNORED = { violation: [`${SH}Warning`, `${SH}Info`], warning: [`${SH}Info`], info: [] as string[] };

/** `key` is the setting that names the files. */
export async function readShapes({ shapes }: Pick<Params, "shapes">, key = "shapes"): Promise<Quad[]> {
  const files = [shapes].flat().map(async (path) => {
    try {
      return new Parser({ baseIRI: "urn:quadmill:shapes" }).parse(
        new TextDecoder().decode(await readFile(path)),
      );
    } catch (error) {
      throw new Error(`${path}: ${messageOf(error)}`, { cause: error });
    }
  });
  const quads = (await Promise.all(files)).flat();

  // The validator silently skips some kinds of shape, and the data would then seem to satisfy them.
  const has = (...predicates: string[]) =>
    quads.some(({ predicate }) => predicates.includes(predicate.value));
  if (has(OWL_IMPORTS)) throw new Error(`owl:imports is not followed; list each file under "${key}" instead`);
  if (has(...["sparql", "select", "ask", "js", "target"].map((name) => SH + name))) {
    throw new Error("the shapes use SHACL-SPARQL or another extension; only SHACL Core is checked");
  }
  if (!quads.some(({ predicate }) => predicate.value.startsWith(SH))) {
    throw new Error(`there are no SHACL shapes in ${[shapes].flat().join(", ")}`);
  }
  return spelledByValue(quads);
}

const shapesOf = new WeakMap<Params, Quad[]>();

type Finding = Awaited<ReturnType<SHACLValidator["validate"]>>["results"][number];

/** Names the node and the property, but never a literal: that would be the document's text. */
function describe({ focusNode, path, message, sourceConstraintComponent }: Finding): string {
  const iris = ([focusNode, path] as (Term | null)[]).filter((term) => term?.termType === "NamedNode");
  const reason = message[0]?.value ?? `fails ${sourceConstraintComponent.value.replace(SH, "sh:")}`;
  return `${iris.map((term) => `<${term?.value}>`).join(" ") || "a literal"}: ${reason}`;
}

export default defineGuard({
  type: "shacl",
  version: "1",
  params,
  files: ["shapes"],
  async check(params) {
    await readShapes(params);
  },
  async inspect({ quads, params }) {
    const [{ default: Validator }, { default: factory }] = await Promise.all([
      import("rdf-validate-shacl"),
      import("@rdfjs/dataset"),
    ]);
    const shapes = shapesOf.get(params) ?? (await readShapes(params));
    shapesOf.set(params, shapes);
    // A validator keeps its findings from one call to the next, so each file gets its own.
    const { results } = await new Validator(factory.dataset(shapes)).validate(factory.dataset(await quads()));
    return results.filter(({ severity }) => !IGNORED[params.severity].includes(severity.value)).map(describe);
  },
});
