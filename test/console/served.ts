import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { vi } from "vitest";
import { resolveConfig } from "../../src/config/load.js";
import { startDaemon } from "../../src/daemon/daemon.js";
import { until } from "../cli/project.js";
import { writeFiles } from "../support/scratch.js";

/** 130 people, of whom the first has this job. */
export const staff = (job: string) =>
  [
    "@prefix s: <https://schema.org/> .",
    `<urn:staff:100> s:jobTitle "${job}" .`,
    ...Array.from(
      { length: 130 },
      (_, n) => `<urn:staff:${100 + n}> a s:Person ; s:name "Person ${100 + n}" .`,
    ),
  ].join("\n");

/** A daemon in this process, for several tests to share. Its source "in" has not run yet. */
export async function serveConsole(settings = {}) {
  const folder = mkdtempSync(join(tmpdir(), "quadmill-test-"));
  const log = vi.spyOn(process.stderr, "write").mockReturnValue(true);
  const sources = [{ name: "in", input_path: "in", settle: 0 }];
  let server = {};
  const daemon = await startDaemon(() =>
    resolveConfig({ data_dir: "data", sources, ...settings, server: { port: 0, ...server } }, folder),
  );
  return {
    url: daemon.url,
    /** Writes staff.ttl, and resolves once a run has read it. */
    async ingest(turtle: string) {
      writeFiles(folder, { "in/staff.ttl": turtle });
      const source = `${daemon.url}/api/sources/in`;
      await fetch(`${source}/runs`, { method: "POST" });
      await until(async () => {
        const { running, queued } = await (await fetch(source)).json();
        return !running && !queued;
      });
    },
    reloadWith: (next: object) => ((server = next), daemon.reload()),
    async stop() {
      await daemon.stop();
      log.mockRestore();
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
