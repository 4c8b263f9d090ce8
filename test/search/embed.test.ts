import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scoreSearch } from "../../bench/score/search.js";
import { open } from "../../src/index.js";
import { describeWith } from "../support/needs.js";
import { mockServer } from "../support/openai-mock.js";
import { sections, textProject, withSteps } from "./mill.js";

const SUBJECTS = [/cat|kitten/, /ship|boat/, /./];

/** Texts on one subject get one vector. They come back in reverse, as their `index` allows. */
const embedder = () =>
  mockServer(({ input }) => {
    const data = input.map((text, index) => ({
      index,
      embedding: SUBJECTS.map((subject) => 3 * Number(subject.test(text))),
    }));
    return { body: { data: data.reverse(), usage: { prompt_tokens: input.length } } };
  });

const embed = (params = {}, more = {}) => ({
  embed: { type: "embed", after: ["chunk"], params, retry: { max_retries: 0 }, ...more },
});
const remote = ({ base_url }, params = {}) =>
  embed({ base_url, model: "m", api_key: "sk-hidden", ...params });
const sent = ({ requests }) => requests.splice(0).flatMap(({ body }) => body.input);

test("vectors find what words do not, and neither they nor the key are in the graph", async () => {
  const server = await embedder();
  const files = { "in/a.md": sections("A cat sleeps.", "A ship sails."), "in/b.txt": "Taxes rose." };
  const { ingest, mill, graph, reopen, dir } = await textProject(files, remote(server));
  const run = await ingest();
  expect(run.steps.embed.usage).toEqual({
    calls: 2,
    input_tokens: 3,
    output_tokens: 0,
    computed: 3,
    reused: 0,
  });
  expect((await mill.search("kitten"))[0].text).toContain("cat");
  expect((await mill.search("boat"))[0].text).toContain("ship");
  expect((await mill.search("taxes"))[0].name).toBe("b.txt");
  expect(new Set(server.requests.map(({ path, key }) => `${path} ${key}`))).toEqual(
    new Set(["/v1/embeddings Bearer sk-hidden"]),
  );

  const plain = await reopen({ dataDir: "plain", pipelines: withSteps() });
  await plain.ingest();
  expect(await graph()).toEqual(await plain.graph());
  await mill.close();
  expect(readFileSync(join(dir, "data/ledger.sqlite")).includes("sk-hidden")).toBe(false);
});

test("when one paragraph of a long document is edited, only its chunk is embedded again", async () => {
  const server = await embedder();
  const paragraphs = Array.from(
    { length: 60 },
    (_, n) => `Paragraph ${n} says ${`thing ${n * 7} and `.repeat(30)}ends.`,
  );
  const { ingest, write, count, verify } = await textProject(
    { "in/a.txt": paragraphs.join("\n\n") },
    remote(server),
  );
  await ingest();
  const chunks = sent(server).length;
  expect(chunks).toBeGreaterThan(10);

  write({ "in/a.txt": paragraphs.join("\n\n").replace("thing 210 and ends", "thing 210 and stop") });
  const { steps } = await ingest();
  expect(sent(server)).toEqual([expect.stringContaining("and stop")]);
  expect(steps.embed.usage).toMatchObject({ computed: 1, reused: chunks - 1 });
  expect(count("answers")).toBe(chunks);

  expect(await verify({ deep: true })).toEqual([]);
  expect(sent(server)).toEqual([]);
  await ingest({ rerun: ["embed"] });
  expect(sent(server)).toHaveLength(chunks);
});

test("a removed object's vectors go, unless another file has the same chunk or it was consumed", async () => {
  const server = await embedder();
  const sources = [{}, { name: "inbox", input_path: "inbox", output_path: "out", delete_from_input: true }];
  const files = {
    "in/a.md": sections("A cat.", "A ship."),
    "in/b.md": sections("A ship."),
    "inbox/c.txt": "Taxes.",
  };
  const { ingest, remove, count, names, mill } = await textProject(files, remote(server), { sources });
  const runBoth = async () => [await ingest({ source: "in" }), await ingest({ source: "inbox" })];
  expect((await runBoth())[1].counts.deleted).toBe(1);
  expect(count("answers")).toBe(3);

  remove("in/a.md");
  await runBoth();
  expect(count("answers")).toBe(2);
  expect((await names("boat"))[0]).toBe("b.md");
  remove("in/b.md");
  await runBoth();
  expect([count("answers"), await names("boat")]).toEqual([1, ["c.txt"]]);
  await mill.forget({ source: "inbox" });
  expect(["answers", "answer_holds", "topics", "chunks"].map(count)).toEqual([0, 0, 0, 0]);
});

test("vectors go with their step, and a search whose server is down warns and uses the words", async () => {
  const server = await embedder();
  const { ingest, mill, reopen, count } = await textProject({ "in/a.txt": "A cat." }, remote(server));
  await ingest();
  server.close();
  const warnings = [];
  const other = await open(mill.config, { warn: (message) => warnings.push(message) });
  expect(await other.search("cat")).toMatchObject([{ name: "a.txt", score: 1 }]);
  await other.close();
  expect(warnings).toEqual([expect.stringContaining(`cannot reach ${server.base_url}`)]);

  await (await reopen({ pipelines: withSteps() })).ingest();
  expect(count("answers")).toBe(0);
});

test("a reply with too few embeddings fails the file, and nothing of it is kept", async () => {
  const server = await mockServer(() => ({ body: { data: [{ index: 0, embedding: [1] }] } }));
  const { ingest, count } = await textProject({ "in/a.md": sections("One.", "Two.") }, remote(server));
  expect((await ingest()).errors).toMatchObject([{ step: "embed", code: "invalid_reply" }]);
  expect(count("answers")).toBe(0);
});

test.for([
  [{ base_url: "http://127.0.0.1:9/v1", model: "m", api_key: "" }, "export OPENAI_API_KEY"],
  [{ base_url: "http://me:pw@127.0.0.1:9/v1", model: "m" }, "a key goes in api_key"],
  [{ base_url: "127.0.0.1:9", model: "m" }, "expected the address of the API"],
  [{ base_url: "http://127.0.0.1:9/v1" }, "params.model"],
  [{ api_key: "k" }, "base_url is needed too"],
  [{ model: "./nowhere" }, "nowhere"],
])("the params %j are refused before the run", async ([params, message]) => {
  const { ingest } = await textProject({ "in/a.txt": "A cat." }, embed(params));
  await expect(ingest()).rejects.toMatchObject({
    name: "Refusal",
    message: expect.stringContaining(message as string),
  });
});

describeWith(["@huggingface/transformers"], "the local model", () => {
  test("finds a paraphrase, even past token 512 of a chunk, and an exact name stays first", async () => {
    const files = {
      "in/doctor.txt": "The physician prescribed antibiotics for the infection.",
      "in/bank.txt": "The central bank raised interest rates. Its reference is QX-4471.",
      "in/late.txt": `${"1 2 3 4 5 6 7 8 9 0 ".repeat(52)}${"The striker scored a goal and the team won the cup. ".repeat(16)}`,
      "in/numbers.txt": "1 2 3 4 5 6 7 8 9 0 ".repeat(52),
    };
    const { ingest, mill, names } = await textProject(files, embed(), { processes: 1 });
    expect((await ingest()).status).toBe("succeeded");
    expect((await names("doctor gave medicine"))[0]).toBe("doctor.txt");
    expect((await names("QX-4471"))[0]).toBe("bank.txt");
    const [first, second] = await mill.search("football victory");
    expect(first.name).toBe("late.txt");
    expect(first.score).toBeGreaterThan(second.score * 1.2);
  });
});

describeWith(["QUADMILL_TEST_DATA"], "on XQuAD", () => {
  test("BM25 alone reaches an nDCG@10 of 0.95", async () => {
    const { ndcg, queries } = await scoreSearch(join(process.env.QUADMILL_TEST_DATA, "gold/ir-xquad"));
    expect(queries).toBe(612);
    expect(ndcg).toBeGreaterThanOrEqual(0.95);
  });
});
