// Text and chunks of the public documents, beside two Python pipelines. Needs QUADMILL_TEST_DATA.
import assert from "node:assert/strict";
import { copyFileSync, existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { ingest, inTurn, measure, QUADMILL } from "./support/measure.js";
import { figure, row } from "./support/rows.js";
import { fresh, fromPypi } from "./support/tools.js";

/** What all three have a reader for. */
const SHARED_FORMATS = /\.(pdf|docx|pptx|xlsx|xls|epub|html|md|txt|csv)$/;

const PEERS = {
  LlamaIndex: [
    "llama-index-core==0.14.26",
    "llama-index-readers-file==0.8.0",
    "docx2txt",
    "python-pptx",
    "openpyxl",
    "xlrd",
    "EbookLib",
    "html2text",
    "fonttools",
  ],
  CocoIndex: ["cocoindex==1.0.26", "markitdown[pdf,docx,pptx,xlsx,xls]==0.1.10"],
};

const squeeze = (text) =>
  text
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[\s*_#|`\\]/g, "");

function corpus() {
  assert(process.env.QUADMILL_TEST_DATA, "Set QUADMILL_TEST_DATA to the folder of the public test data.");
  const source = join(process.env.QUADMILL_TEST_DATA, "documents");
  const names = readdirSync(join(source, "files")).filter((name) => SHARED_FORMATS.test(name));
  const folder = fresh("documents");
  mkdirSync(folder);
  for (const name of names) copyFileSync(join(source, "files", name), join(folder, name));
  const phrases = readFileSync(join(source, "expect.tsv"), "utf8")
    .split("\n")
    .map((line) => line.split("\t"))
    .filter(([name, phrase]) => names.includes(name) && !/^(ENCRYPTED|SCANNED)$/.test(phrase));
  return { folder, names, phrases };
}

function quadmillSide(folder) {
  const config = fresh("documents.yaml");
  const steps = [
    { id: "text", type: "text" },
    { id: "chunk", type: "chunk", after: ["text"] },
  ];
  writeFileSync(
    config,
    JSON.stringify({
      sources: [{ name: "in", input_path: folder, pipeline: "p" }],
      pipelines: { p: { steps } },
    }),
  );
  return {
    // It exits with 1 for the encrypted files.
    run: (state) => ingest(["--config", config, "--data-dir", state], { exitCodes: [0, 1] }),
    async chunks(state) {
      const sparql = "SELECT ?name ?text { [] doc:content ?text ; doc:isChunkOf/^qm:content/qm:key ?name }";
      const { stdout } = await measure([
        ...QUADMILL,
        "query",
        "--data-dir",
        state,
        "--format",
        "json",
        sparql,
      ]);
      return JSON.parse(stdout).results.bindings.map(({ name, text }) => [name.value, text.value]);
    },
  };
}

async function peerSide(peer, { folder, names }) {
  const name = peer.toLowerCase();
  const python = join(await fromPypi(name, PEERS[peer]), "python");
  const script = fileURLToPath(new URL(`peers/${name}_chunks.py`, import.meta.url));
  const linesOf = (path) => (existsSync(path) ? readFileSync(path, "utf8").split("\n").filter(Boolean) : []);
  return {
    run: (state) => measure([python, script, folder, state]),
    chunks: (state) =>
      names.flatMap((file) => linesOf(join(state, "chunks", file)).map((line) => [file, JSON.parse(line)])),
  };
}

export async function documents(rounds) {
  const data = corpus();
  const sides = [{ name: "Quadmill", ...quadmillSide(data.folder) }];
  for (const name of Object.keys(PEERS)) sides.push({ name, ...(await peerSide(name, data)) });

  const first = await inTurn(
    rounds,
    sides.map((side) => () => side.run((side.state = fresh(`state-${side.name}`)))),
  );
  const found = [];
  for (const side of sides) {
    const chunks = await side.chunks(side.state);
    const hits = data.phrases.filter(([name, phrase]) =>
      chunks.some(([file, text]) => file === name && squeeze(text).includes(squeeze(phrase))),
    );
    found.push(`${side.name} ${hits.length} in ${chunks.length} chunks`);
  }
  const again = await inTurn(
    rounds,
    sides.map((side) => () => side.run(side.state)),
  );

  const compared = (work, [ours, ...theirs]) =>
    theirs.map((peer, n) => row(work, ours, sides[n + 1].name, peer, { atMost: 1 / 3 }));
  return [
    ...compared(`text and chunks of ${data.names.length} documents, first run`, first),
    ...compared("the same, nothing changed", again),
    figure(`phrases found, of ${data.phrases.length}`, found.join("; ")),
  ];
}
