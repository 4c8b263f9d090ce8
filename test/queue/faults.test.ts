import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { resolveConfig } from "../../src/config/load.js";
import { QuestionClient, QuestionServer } from "../../src/queue/questions.js";
import { Dispatcher } from "../../src/queue/dispatcher.js";
import { pack, unpack } from "../../src/queue/payloads.js";
import type { Asked } from "../../src/queue/protocol.js";
import { Transfer } from "../../src/queue/transfer.js";
import { rootOf, storageAt } from "../../src/storage/open.js";
import { describeWith } from "../support/needs.js";
import { project } from "../support/project.js";
import { scratch } from "../support/scratch.js";
import { startValkey } from "../support/valkey.js";
import { until } from "./fleet.js";

const { signal } = new AbortController();

function transferIn(folder: string) {
  const root = rootOf(join(folder, ".quadmill/transfer/one"));
  return new Transfer({ root }, storageAt(root));
}

test("a payload that was changed on its way is refused", async () => {
  const folder = scratch();
  const { storage } = transferIn(folder);
  const text = "\ud800\u2028\0".repeat(20_000);
  const payload = (await pack(storage, text, signal)) as { key: string; sha256: string };
  expect(await unpack(storage, payload, signal)).toBe(text);
  writeFileSync(join(folder, ".quadmill/transfer/one", payload.key), '"other"');
  await expect(unpack(storage, payload, signal)).rejects.toMatchObject({ code: "transfer_failed" });
});

test.each(["", ".quadmill/origins", ".quadmill/transfer"])(
  "only a folder of payloads can be cleared, not %j",
  async (path) => {
    await expect(storageAt(rootOf(join(scratch(), path))).discard(undefined, signal)).rejects.toThrow(
      "not a place for scratch",
    );
  },
);

test("a question whose answer is lost is asked again, and acted on once", async () => {
  const transfer = transferIn(scratch());
  const sent: Asked[] = [];
  const client = new QuestionClient((asked) => sent.push(asked), signal);
  const reply = vi.fn(async (question: string) => `${question}!`);
  const server = new QuestionServer(transfer, reply, signal);

  const first = client.ask(transfer.storage, "first");
  await until(() => expect(sent).toHaveLength(1));
  await server.answer(sent[0]);
  client.repeat();
  client.answered(sent[1].number, (await server.answer(sent[1]))!);
  expect(await first).toBe("first!");

  void client.ask(transfer.storage, "second");
  await until(() => expect(sent).toHaveLength(3));
  await server.answer(sent[2]);
  expect(await server.answer(sent[0])).toBeUndefined();
  expect(reply.mock.calls).toEqual([["first"], ["second"]]);
});

test.each(["localhost:6379", "http://host", "redis://", "redis://:hunter2@host:port", "redis://host/zero"])(
  "the redis_url %s is refused, without being quoted",
  (redis_url) => {
    expect(() => resolveConfig({ queue: { redis_url } })).toThrow(
      /^queue\.redis_url: expected redis:(?!.*hunter2)/,
    );
  },
);

describeWith(["valkey-server"], "a run's end of the queue", () => {
  test("refuses a pipeline that is given as code", async () => {
    const { mill } = await project({ "in/a.txt": "a" }, { queue: { redis_url: (await startValkey()).url } });
    await expect(mill.ingest()).rejects.toThrow('The step "words" is given as code');
  });

  test("heeds only a job's latest delivery, and gives up on a job that loses five workers", async () => {
    const valkey = await startValkey();
    const redis = valkey.client();
    const identity = { release: "0", pipeline: "p", id: "a", configId: "b" };
    const dispatcher = await Dispatcher.open({
      url: valkey.url,
      identity,
      transfer: transferIn(scratch()),
      waiting() {},
    });
    onTestFinished(() => dispatcher.close());
    const [channel] = (await redis.pubsub("CHANNELS")) as string[];
    const tell = (number: number, delivery: string, progress: object) =>
      redis.publish(
        channel,
        JSON.stringify({ job: `${channel.split(":")[2]}-${number}`, delivery, ...progress }),
      );
    const started = { type: "started", channel: "worker" };

    const twice = dispatcher.send("steps", "request", signal);
    for (const delivery of ["old", "new"]) await tell(0, delivery, started);
    for (const delivery of ["old", "new", "new"])
      await tell(0, delivery, { type: "done", reply: { json: `"${delivery}"` } });
    expect(await twice).toBe("new");

    const deadly = dispatcher.send("steps", "request", signal).catch((error) => error);
    for (const delivery of "123456") await tell(1, delivery, started);
    expect(await deadly).toMatchObject({ code: "worker_lost", permanent: false });
  });
});
