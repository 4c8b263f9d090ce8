import { createHash } from "node:crypto";
import { expect, onTestFinished, test } from "vitest";
import { project, until } from "../cli/project.js";
import { spawnDaemon } from "../support/cli.js";
import { describeWith } from "../support/needs.js";
import { freePorts, startMinio } from "../support/s3-servers.js";

describeWith(["minio"], "a bucket's webhook", () => {
  test("gets every upload ingested with no schedule, and the bytes come back from the bucket", async () => {
    const [port] = await freePorts(1);
    const api = `http://127.0.0.1:${port}/api`;
    const minio = await startMinio({
      MINIO_NOTIFY_WEBHOOK_ENABLE_quadmill: "on",
      MINIO_NOTIFY_WEBHOOK_ENDPOINT_quadmill: `${api}/sources/inbox/runs`,
      MINIO_NOTIFY_WEBHOOK_AUTH_TOKEN_quadmill: "s3cret",
    });
    onTestFinished(minio.stop);
    const bucket = await minio.makeBucket();
    const { cwd } = project(
      [{ name: "inbox", input_path: `s3://${bucket}/` }],
      {},
      { s3: { ...minio.s3, max_retries: 0 }, server: { token: "s3cret" } },
    );
    await spawnDaemon(["--port", String(port)], { cwd });
    await minio.client.setBucketNotification(bucket, {
      QueueConfiguration: [{ Queue: "arn:minio:sqs::quadmill:webhook", Event: ["s3:ObjectCreated:*"] }],
    });

    await Promise.all(
      Array.from({ length: 30 }, (_, n) => minio.client.putObject(bucket, `a b+${n}.txt`, `text ${n}`)),
    );
    const get = (path: string) => fetch(api + path, { headers: { authorization: "Bearer s3cret" } });
    await until(async () => (await (await get("/sources/inbox")).json()).files === 30);
    const hash = createHash("sha256").update("text 7").digest("hex");
    expect(await (await get(`/files/${hash}/content`)).text()).toBe("text 7");

    await minio.stop();
    const refused = await get(`/files/${hash}/content`);
    expect([refused.status, (await refused.json()).code]).toEqual([502, "storage_unavailable"]);
  });
});
