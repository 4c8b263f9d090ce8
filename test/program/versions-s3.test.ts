import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { describeWith } from "../support/needs.js";
import { project, putAll, textsAt } from "../support/project.js";
import { startMinio } from "../support/s3-servers.js";
import { sharedMinio } from "../support/shared-s3.js";
import { hitsIn, labelling, versionsIn } from "../support/versions.js";

describeWith(["minio"], "on MinIO", () => {
  let minio, other;
  beforeAll(async () => void ([minio, other] = await Promise.all([sharedMinio(), startMinio()])));
  afterAll(() => other?.stop());

  const textsOf = async (server, bucket, prefix) =>
    Object.values(await textsAt(server, bucket, prefix)).sort();

  /** A versioned inbox in which one key was given each of these texts before any run. */
  async function stacked(texts: string[], source = {}) {
    const bucket = await minio.makeBucket({ versioned: true });
    const put = (text: string) => putAll(minio, bucket, { "in/price": text });
    for (const text of texts) await put(text);
    const paths = { input_path: `s3://${bucket}/in`, output_path: `s3://${bucket}/out` };
    const sources = [{ ...paths, delete_from_input: true, ...source }];
    const made = await project({}, { s3: minio.s3, sources, pipelines: { p: labelling() } });
    return { ...made, put, bucket, at: (prefix: string) => textsOf(minio, bucket, prefix) };
  }

  describe("an older version that surfaces", () => {
    test.each([
      [{ on_removed: "retract" }, ["10"]],
      [{ on_replaced: "retract" }, ["10"]],
      [{ on_removed: "retract", on_replaced: "keep" }, ["10", "999"]],
      [{}, ["10", "999"]],
    ])("under %j is archived as replaced, and leaves the facts %j", async (source, facts) => {
      const lived = await stacked(["999", "10"], source);
      await lived.ingest();
      await lived.ingest();
      expect([await lived.at("in/"), await lived.at("out/")]).toEqual([[], ["10", "999"]]);
      expect(await versionsIn(lived, ["999", "10"])).toEqual([
        "price 10 Consumed",
        "price 999 Consumed > 10",
      ]);
      expect([await lived.labels(), await lived.verify()]).toEqual([facts, []]);
      expect(await hitsIn(lived)).toEqual(["10 current", "999 replaced"].slice(0, facts.length));
      const rebuilt = await lived.reopen({ dataDir: "rebuilt" });
      await rebuilt.mill.rebuild();
      expect(await rebuilt.graph()).toEqual(await lived.graph());
    });

    test.each([{ on_removed: "retract" }, {}])(
      "under %j fails no run if it is broken, and is deleted",
      async (source) => {
        const lived = await stacked(["corrupt", "10"], source);
        for (let runs = 0; runs < 3; runs++)
          expect(await lived.ingest()).toMatchObject({
            status: "succeeded",
            counts: { failed: 0 },
            errors: [],
          });
        expect([await lived.at("in/"), await lived.at("out/")]).toEqual([[], ["10", "corrupt"]]);
        expect([await lived.labels(), [...lived.mill.failures()]]).toEqual([["10"], []]);
      },
    );

    test("with the bytes of the newest leaves it the newest", async () => {
      const lived = await stacked(["10", "999", "10"], { on_replaced: "retract" });
      for (let runs = 0; runs < 3; runs++) await lived.ingest();
      expect(await versionsIn(lived, ["999", "10"])).toEqual([
        "price 10 Consumed",
        "price 999 Consumed > 10",
      ]);
      expect([await lived.labels(), await lived.at("in/")]).toEqual([["10"], []]);
    });

    test("is older than an upload that came meanwhile, and the same bytes uploaded again are not", async () => {
      const lived = await stacked(["999", "10"], { on_replaced: "retract" });
      await lived.ingest();
      await lived.put("5");
      for (let runs = 0; runs < 3; runs++) await lived.ingest();
      expect([await lived.labels(), await lived.at("in/")]).toEqual([["5"], []]);
      await lived.put("999");
      await lived.ingest();
      expect(await lived.labels()).toEqual(["999"]);
    });

    test("is still the older one to a rebuild that is the first to see it", async () => {
      const first = await stacked(["999", "10"], { on_removed: "retract" });
      await first.ingest();
      const rebuilt = await first.reopen({ dataDir: "rebuilt" });
      await rebuilt.mill.rebuild();
      expect([await rebuilt.labels(), await first.at("in/")]).toEqual([["10"], []]);
    });
  });

  describe("an archive at another endpoint, in a bucket of the same name,", () => {
    test("is refused until it holds what the first one held", async () => {
      const first = await stacked(["999"]);
      await first.ingest();
      await other.client.makeBucket(first.bucket);
      await first.put("10");
      const [{ input_path, output_path }] = first.mill.config.sources;
      const sources = [{ input_path, output_path, delete_from_input: true, output_s3: other.s3 }];
      const moved = await first.reopen({ sources });
      await expect(moved.ingest()).rejects.toMatchObject({ code: "archive_missing" });
      expect([await first.at("in/"), await textsOf(other, first.bucket, "")]).toEqual([["10"], []]);

      for await (const { name } of minio.client.listObjectsV2(first.bucket, "out/", true))
        await other.client.putObject(first.bucket, name, await minio.client.getObject(first.bucket, name));
      expect((await moved.ingest()).status).toBe("succeeded");
      expect([await textsOf(other, first.bucket, "out/"), await moved.verify()]).toEqual([["10", "999"], []]);
    });
  });

  test("a source that deletes is refused on another data folder's archive, and spares one below it", async () => {
    const first = await stacked(["999"]);
    await first.ingest();
    const output_path = `s3://${await minio.makeBucket()}/out`;
    const emptying = (input_path: string) =>
      first.reopen({ dataDir: "second", sources: [{ input_path, output_path, delete_from_input: true }] });
    await expect((await emptying(`s3://${first.bucket}/out`)).ingest()).rejects.toMatchObject({
      code: "in_archive",
    });
    const { errors } = await (await emptying(`s3://${first.bucket}`)).ingest();
    expect([errors, await first.at("out/")]).toMatchObject([[{ code: "in_archive" }], ["999"]]);
  });
});
