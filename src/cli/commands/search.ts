import { Refusal } from "../../errors.js";
import { configOf, expectData, withQuadmill, type GlobalFlags } from "../context.js";
import { note, print, printJson } from "../output.js";

interface Flags extends GlobalFlags {
  limit: number;
  graph?: string;
  entity?: string;
  json?: boolean;
}

export async function run(flags: Flags, words: string[]): Promise<number> {
  const { limit, graph, entity } = flags;
  if (words.length === 0 && entity === undefined)
    throw new Refusal("usage", "missing required argument 'text'. Give some words, or --entity.");
  // "-5 °C" is text to search for, but "--limti" is more likely a mistyped flag.
  const slip = words.find((word) => /^--[a-z][\w-]*(=|$)/.test(word));
  if (slip && !process.argv.includes("--"))
    throw new Refusal("usage", `unknown option '${slip}'. To search for it, put -- before the text.`);
  const hits = await withQuadmill(expectData(configOf(flags)), (quadmill) =>
    quadmill.search(words.join(" "), { limit, graph, entity }),
  );
  for (const [index, hit] of hits.entries()) {
    const { name, page, section, state, score, snippet } = hit;
    const place = [name, page !== undefined && `page ${page}`, section].filter(Boolean).join(", ");
    if (flags.json) await printJson(hit);
    else
      await print(
        ...(index > 0 ? [""] : []),
        `${index + 1}. ${place} (${score.toFixed(2)})${state === "current" ? "" : ` [${state}]`}`,
        `   ${snippet}`,
      );
  }
  if (hits.length === 0 && !flags.json) note("No passage matches.");
  return 0;
}
