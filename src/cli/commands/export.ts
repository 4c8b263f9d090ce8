import { serialize, type RdfFormat } from "../../rdf/serialize.js";
import { configOf, expectData, withQuadmill, type GlobalFlags } from "../context.js";
import { writeAll } from "../output.js";

export async function run(flags: GlobalFlags & { format: RdfFormat; graph?: string }): Promise<number> {
  const { graph, format } = flags;
  await withQuadmill(expectData(configOf(flags)), (quadmill) =>
    writeAll(serialize(quadmill.export(graph), format)),
  );
  return 0;
}
