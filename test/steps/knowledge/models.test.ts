import { once } from "node:events";
import { createReadStream, existsSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import deidentify from "../../../src/steps/privacy/deidentify.js";
import { quadmill } from "../../support/cli.js";
import { describeWith } from "../../support/needs.js";
import { scratch } from "../../support/scratch.js";
import { entitiesOf, mentioned, run } from "./run.js";

const PACKAGE = "@huggingface/transformers";
const FOLDER = process.env.QUADMILL_TEST_NER_MODEL;

const project = (
  model: string,
  files = {},
  step = `type: entities, params: { method: model, model: ${model} }`,
) =>
  scratch({
    ...files,
    "in/a.txt": "Siv Haldorsen flew to Tromsø.",
    "quadmill.yaml": `
sources: [{ name: in, input_path: in, pipeline: p }]
pipelines:
  p:
    steps:
      - { id: text, type: text }
      - { id: chunk, type: chunk, after: [text] }
      - { id: entities, after: [chunk], ${step} }`,
  });

test.each(["type: entities, params: { method: model }", "type: embed"])(
  "without the optional package a run of { %s } is refused, with the command that installs it",
  async (step) => {
    const cwd = project(
      "some/model",
      {
        "hide.mjs": `export const resolve = (name, context, next) => next(name === "${PACKAGE}" ? "not-installed" : name, context);`,
        "register.mjs": 'import { register } from "node:module"; register("./hide.mjs", import.meta.url);',
      },
      step,
    );
    const { code, stderr } = await quadmill(["ingest"], {
      cwd,
      env: { NODE_OPTIONS: "--import ./register.mjs" },
    });
    expect(stderr).toMatch(/quadmill\.yaml:8.*is not installed.*npm install @huggingface\/transformers@4/);
    expect(code).toBe(2);
  },
);

/** A hub on loopback that has one model, as our/ner. */
async function hub() {
  const server = createServer(({ url }, response) => {
    const [, file] = /^\/our\/ner\/resolve\/main\/(.+)/.exec(url) ?? [];
    if (file && FOLDER && existsSync(join(FOLDER, file))) createReadStream(join(FOLDER, file)).pipe(response);
    else response.writeHead(404).end();
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  const close = () => void server.close().closeAllConnections();
  onTestFinished(close);
  return {
    close,
    env: {
      HF_ENDPOINT: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
      QUADMILL_MODEL_CACHE: scratch(),
    },
  };
}

describeWith([PACKAGE], "a missing model", () => {
  test("on the hub is refused, with the command that fetches or exports it", async () => {
    const { code, stderr } = await quadmill(["ingest"], { cwd: project("no/such"), env: (await hub()).env });
    expect(stderr).toMatch(/cannot load the model no\/such.*hf download no\/such.*optimum-cli export onnx/);
    expect(code).toBe(2);
  });

  test("in a folder is refused, with what the folder lacks", async () => {
    const params = { method: "model", model: "./m" };
    await expect(entitiesOf("", params, scratch({ "m/config.json": "{}" }))).rejects.toThrow(
      /has no tokenizer\.json/,
    );
  });
});

describeWith([PACKAGE, "QUADMILL_TEST_NER_MODEL"], "a real model", () => {
  const params = { method: "model", model: FOLDER };

  test("is fetched from the hub once, and then works without it", async () => {
    const [{ env, close }, cwd] = [await hub(), project("our/ner")];
    expect(await quadmill(["validate"], { cwd, env })).toMatchObject({ code: 0 });
    close();
    const { stdout } = await quadmill(["ingest", "--emit", "turtle"], { cwd, env });
    expect(stdout).toContain("<urn:quadmill:entity:Person:siv%20haldorsen> a schema:Person");
  });

  test("gives whole words at exact offsets, far beyond token 512", async () => {
    const sentence =
      "😀 Later that week, Maria Przybylski's husband drove from Reykjavík to meet officials of Unicef. ";
    const three = ["Person: Maria Przybylski", "Place: Reykjavík", "Organization: Unicef"];
    expect(await mentioned(sentence.repeat(25), params)).toEqual(Array(25).fill(three).flat());
  });

  test("gives confidences, by which min_confidence filters", async () => {
    const text = "Angela Merkel met people from Zorblat and Quix near Jordan.";
    const confidences = async (more = {}) =>
      (await entitiesOf(text, { ...params, ...more })).value.chunks[0].mentions.map(
        ({ confidence }) => confidence,
      );
    const all = await confidences();
    const top = Math.max(...all);
    expect(Math.min(...all)).toBeLessThan(top);
    expect(await confidences({ min_confidence: top })).toEqual(all.filter((one) => one === top));
  });

  test("lets deidentify find a name that is an ordinary word", async () => {
    const input = { parts: [{ text: "Hunter said that he would come." }], metadata: {} };
    expect((await run(deidentify, input)).value.parts[0].text).toContain("Hunter");
    expect((await run(deidentify, input, params)).value.parts[0].text).toBe(
      "[PERSON] said that he would come.",
    );
  });
});
