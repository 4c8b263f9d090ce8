import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { quadmill } from "../support/cli.js";
import { conforms } from "../support/conforms.js";
import { describeWith } from "../support/needs.js";
import { putAll, withoutProvenance } from "../support/project.js";
import { sharedMinio } from "../support/shared-s3.js";
import { scratch } from "../support/scratch.js";

const folder = resolve(process.env.QUADMILL_TEST_DATA ?? "", "documents/files");

async function ingestTwice(location: string, env = {}) {
  const cwd = scratch();
  const run = (...args: string[]) => quadmill(args, { cwd, env });
  const column = async (sparql) =>
    (await run("query", "--format", "csv", sparql)).stdout.trimEnd().split("\r\n").slice(1).sort();

  const first = await run("ingest", location, "--json");
  expect([first.code, JSON.parse(first.stdout).errors.map(({ code }) => code)]).toEqual([
    1,
    ["encrypted", "encrypted", "encrypted"],
  ]);
  const sums = execFileSync("sha256sum", readdirSync(folder), { cwd: folder, encoding: "utf8" }).match(
    /^\w{64}/gm,
  )!;
  expect(sums).toHaveLength(74);
  expect(await column("SELECT ?hash { [] a doc:File ; doc:sha256 ?hash }")).toEqual(sums.sort());
  expect(await column("SELECT DISTINCT ?type { [] doc:isChunkOf/doc:mime_type ?type }")).toEqual(
    expect.arrayContaining([
      "text/plain",
      "text/markdown",
      "text/html",
      "application/pdf",
      expect.stringContaining("wordprocessingml"),
    ]),
  );

  const { stdout: graph } = await run("export");
  const second = await run("ingest", location, "--json");
  expect([second.code, JSON.parse(second.stdout).counts]).toMatchObject([
    0,
    { unchanged: 74, failed: 3, bytes_read: 0 },
  ]);
  expect((await run("export")).stdout).toBe(graph);
  return graph;
}

/** The quads outside provenance, less what must differ: where the files are, and when they were put there. */
const withoutPlace = (graph: string, root: string, path = root) =>
  withoutProvenance(
    graph
      .replaceAll(`<${root}/`, "<root:")
      .replaceAll(`"${path}/`, '"')
      .replace(/(\/modified_time> )"[^"]+"/g, '$1""')
      .split("\n"),
  );

let fromFolder: Promise<string> | undefined;
const graphFromFolder = () => (fromFolder ??= ingestTwice(folder));

describeWith(["QUADMILL_TEST_DATA", "sha256sum", "minio"], "the public documents", () => {
  test(
    "from a folder are 74 Files that conform to the shapes, and are read once",
    { timeout: 300_000 },
    async () => {
      expect(await conforms(await graphFromFolder())).toEqual([]);
    },
  );

  test("from MinIO are the same", { timeout: 300_000 }, async () => {
    const minio = await sharedMinio();
    const bucket = await minio.makeBucket();
    await putAll(
      minio,
      bucket,
      Object.fromEntries(readdirSync(folder).map((name) => [`in/${name}`, readFileSync(join(folder, name))])),
    );
    const remote = await ingestTwice(`s3://${bucket}/in`, minio.env);
    const local = withoutPlace(await graphFromFolder(), pathToFileURL(folder).href, folder);
    expect(local.length).toBeGreaterThan(10_000);
    expect(withoutPlace(remote, `s3://${bucket}/in`)).toEqual(local);
  });
});
