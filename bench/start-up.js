import assert from "node:assert/strict";
import { fileURLToPath } from "node:url";
import { ingest, inTurn, measure, QUADMILL } from "./support/measure.js";
import { row } from "./support/rows.js";
import { fresh, SCRATCH } from "./support/tools.js";

/** Too short for memory to be sampled. */
const timed = (command, options) => async () => ({ ...(await measure(command, options)), megabytes: 0 });

export async function help(rounds) {
  const [ours, node] = await inTurn(rounds * 5, [
    timed([...QUADMILL, "--help"]),
    timed([process.execPath, "-e", "0"]),
  ]);
  return [row("`quadmill --help`", ours, "`node -e 0`", node, { atMost: 3 })];
}

/** Node reads the certificates that this variable names at every start, which would flatter any ratio to that start. */
const WITHOUT_CERTIFICATES = { NODE_EXTRA_CA_CERTS: undefined };

export async function seven(rounds) {
  const examples = fileURLToPath(new URL("../examples", import.meta.url));
  const args = [examples, "--data-dir", fresh("data-seven")];
  await ingest(args, { cwd: SCRATCH });
  const rowFor = async (work, env) => {
    const [ours, node] = await inTurn(rounds * 5, [
      async () => {
        const { seconds, manifest } = await ingest(args, { env, cwd: SCRATCH });
        assert.equal(manifest.counts.unchanged, 7);
        return { seconds, megabytes: 0 };
      },
      timed([process.execPath, "-e", "0"], { env }),
    ]);
    return row(work, ours, "`node -e 0`", node, { atMost: 2.5 });
  };
  return [
    await rowFor("seven unchanged files", WITHOUT_CERTIFICATES),
    ...(process.env.NODE_EXTRA_CA_CERTS ? [await rowFor("the same, with NODE_EXTRA_CA_CERTS", {})] : []),
  ];
}
