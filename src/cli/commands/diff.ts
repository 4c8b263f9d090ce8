import { configOf, expectData, withQuadmill, type GlobalFlags } from "../context.js";
import { note, print, printJson } from "../output.js";

export function run(
  flags: GlobalFlags & { source?: string; json?: boolean },
  from?: string,
  to?: string,
): Promise<number> {
  return withQuadmill(expectData(configOf(flags)), async (quadmill) => {
    let none = true;
    for (const entry of quadmill.diff({ from, to, source: flags.source })) {
      none = false;
      if (!(await (flags.json ? printJson(entry) : print(`${entry.change.padEnd(8)} ${entry.key}`)))) break;
    }
    if (none && !flags.json) note("No object changed.");
    return 0;
  });
}
