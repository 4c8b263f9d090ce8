import { resolve } from "node:path";
import { configOf, requireData, withQuadmill, type GlobalFlags } from "../context.js";
import { print } from "../output.js";

export async function run(flags: GlobalFlags, file: string): Promise<number> {
  await withQuadmill(requireData(configOf(flags)), (quadmill) => quadmill.backup(resolve(file)));
  await print(`Copied the ledger to ${file}.`);
  return 0;
}
