import { inTurn, measure, QUADMILL } from "./support/measure.js";
import { row } from "./support/rows.js";

export async function help(rounds) {
  // Too short for memory to be sampled.
  const timed = (command) => async () => ({ ...(await measure(command)), megabytes: 0 });
  const [ours, node] = await inTurn(rounds * 5, [
    timed([...QUADMILL, "--help"]),
    timed([process.execPath, "-e", "0"]),
  ]);
  return [row("`quadmill --help`", ours, "`node -e 0`", node, { atMost: 3 })];
}
