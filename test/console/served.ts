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
export async function serveConsole(settings = {}, files = {}) {
  const folder = mkdtempSync(join(tmpdir(), "quadmill-test-"));
  writeFiles(folder, files);
  const log = vi.spyOn(process.stderr, "write").mockReturnValue(true);
  const sources = [{ name: "in", input_path: "in", settle: 0 }];
  let server = {};
  const daemon = await startDaemon(() =>
    resolveConfig({ data_dir: ".quadmill", sources, ...settings, server: { port: 0, ...server } }, folder),
  );
  async function run(source: string) {
    daemon.service.runNow(source);
    await until(() => {
      const { running, queued } = daemon.service.activities().get(source)!;
      return !running && !queued;
    });
  }
  return {
    url: daemon.url,
    folder,
    run,
    /** Writes staff.ttl, and resolves once a run has read it. */
    async ingest(turtle: string) {
      writeFiles(folder, { "in/staff.ttl": turtle });
      await run("in");
    },
    reloadWith: (next: object) => ((server = next), daemon.reload()),
    async stop() {
      await daemon.stop();
      log.mockRestore();
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
