// The user's word on which names are one thing: a table of name, other name, and "same" or "different".
import { readFile } from "node:fs/promises";
import Papa from "papaparse";
import { messageOf } from "../../errors.js";
import { foldName } from "../entities/entity.js";
import { decode } from "../text/decode.js";

/** Pairs of folded names. */
export type Decisions = Record<"same" | "different", [string, string][]>;

const isVerdict = (word: string) => word === "same" || word === "different";

function parse(text: string): Decisions {
  const { data, errors } = Papa.parse<string[]>(text.replace(/\r\n?/g, "\n").replace(/^sep=.\n/, "\n"), {
    // Names may have commas, so the delimiter is whatever stands before a verdict.
    delimiter: (all) => /([,;\t|]) *"?(?:same|different)"?[,;\t| ]*$/im.exec(all)?.[1] ?? ",",
  });
  if (errors[0]) throw new Error(`row ${(errors[0].row ?? 0) + 1}: ${errors[0].message}`);
  const decisions: Decisions = { same: [], different: [] };
  let first = true;
  for (const [index, row] of data.entries()) {
    const [name = "", other = "", verdict = ""] = row.map(foldName);
    if (row.every((cell) => cell.trim() === "")) continue;
    const isHeader =
      first &&
      !row.map(foldName).some(isVerdict) &&
      (/name|entity|label/.test(name) || /decision|verdict|same.+different/.test(verdict));
    first = false;
    if (isHeader) continue;
    if (!name || !other || !isVerdict(verdict))
      throw new Error(
        `row ${index + 1}: expected a name, another name, and "same" or "different". Put quotes around a name that has a comma`,
      );
    decisions[verdict].push([name, other]);
  }
  refuseContradictions(decisions);
  return decisions;
}

function refuseContradictions({ same, different }: Decisions): void {
  const groups = new Map<string, Set<string>>();
  const groupOf = (name: string) => groups.get(name) ?? groups.set(name, new Set([name])).get(name)!;
  for (const pair of same) {
    const [small, large] = pair.map(groupOf).sort((a, b) => a.size - b.size) as [Set<string>, Set<string>];
    for (const name of [...small]) groups.set(name, large.add(name));
  }
  const [name, other] = different.find(([a, b]) => groupOf(a).has(b)) ?? [];
  if (name !== undefined)
    throw new Error(
      `"${name}" and "${other}" are both the same and different. Case does not tell names apart`,
    );
}

export async function readDecisions(path: string | undefined): Promise<Decisions> {
  try {
    return parse(path === undefined ? "" : decode(await readFile(path)));
  } catch (cause) {
    throw new Error(`the decisions ${path}: ${messageOf(cause)}`, { cause });
  }
}
