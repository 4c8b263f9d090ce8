import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { open } from "../../src/index.js";
import { spawnDaemon } from "../support/cli.js";
import { describeWith } from "../support/needs.js";
import { blocksOf, ROOT, shell } from "../support/pages.js";
import { scratch, writeFiles } from "../support/scratch.js";

const pages = [
  "README.md",
  ...readdirSync(join(ROOT, "docs"))
    .filter((name) => name.endsWith(".md"))
    .map((name) => `docs/${name}`),
];
const textOf = (page) => readFileSync(join(ROOT, page), "utf8");

function withExamples(files = {}) {
  const cwd = scratch(files);
  for (const folder of ["examples", "config"])
    cpSync(join(ROOT, folder), join(cwd, folder), { recursive: true });
  return cwd;
}

test("every link in the manual leads somewhere, and its index lists every page", () => {
  const anchorsOf = (page) =>
    [...textOf(page).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w\s-]/g, "")
        .replaceAll(" ", "-"),
    );
  const broken = pages.flatMap((page) =>
    [...textOf(page).matchAll(/\]\((?!https?:)([^)#\s]*)(?:#([^)]+))?\)/g)]
      .filter(([, path, anchor]) => {
        const target = path ? join(dirname(page), path) : page;
        return !existsSync(join(ROOT, target)) || (anchor && !anchorsOf(target).includes(anchor));
      })
      .map(([link]) => `${page}: ${link}`),
  );
  expect(broken).toEqual([]);
  const index = "docs/README.md";
  expect(textOf("README.md")).toContain(`(${index})`);
  const unlisted = pages.filter((page) => !textOf(index).includes(`(${relative("docs", page)})`));
  expect(unlisted).toEqual([index]);
});

test("the README's example prints the answer that the README shows", () => {
  const { scripts } = JSON.parse(textOf("package.json"));
  const { status, stdout, stderr } = shell(
    withExamples(),
    scripts.example.replaceAll("node dist/cli/main.js", "quadmill"),
  );
  expect(status, stderr).toBe(0);
  expect(stdout).toContain(blocksOf("README.md").first("text"));
});

test("each query on the page about the graph has an answer", async () => {
  const mill = await open({}, { dataDir: scratch() });
  onTestFinished(() => mill.close());
  await mill.ingest({ input_path: join(ROOT, "examples"), pipeline: "knowledge" });
  const queries = blocksOf("docs/graph.md").all("sparql");
  expect(queries).toHaveLength(12);
  for (const query of queries)
    expect(JSON.parse((await mill.query(query)).body).results.bindings, query).not.toEqual([]);
});

test("the library's example runs", () => {
  const cwd = withExamples(blocksOf("docs/library.md").files);
  mkdirSync(join(cwd, "node_modules"));
  symlinkSync(ROOT, join(cwd, "node_modules/quadmill"));
  const { status, stdout, stderr } = shell(cwd, '"$NODE" first.mjs');
  expect(status, stderr).toBe(0);
  expect(stdout).toMatch(/^succeeded [1-9]\d* [1-9].*overview\.md.*Fjordlys/s);
});

describeWith(["mv"], "the backup", () => {
  test("the restore brings back a file that was consumed after the backup", () => {
    const source = {
      name: "in",
      input_path: "in",
      output_path: "out",
      delete_from_input: true,
      settle: 0,
      pipeline: "none",
    };
    const cwd = scratch({ "in/early.txt": "a", "quadmill.yaml": JSON.stringify({ sources: [source] }) });
    const [backup, restore] = blocksOf("docs/operations.md").all("sh");
    const script = `quadmill ingest\n${backup}echo b > in/late.txt\nquadmill ingest\n${restore}`;
    const { status, stdout, stderr } = shell(
      cwd,
      `${script}quadmill query --format csv 'SELECT ?key { [] qm:key ?key ; qm:state qm:Consumed } ORDER BY ?key'`,
    );
    expect(status, stderr).toBe(0);
    expect(stdout).toContain("early.txt\r\nlate.txt");
  });
});

test("the daemon starts with the arguments of the systemd unit and of the Kubernetes manifest", async () => {
  const { first } = blocksOf("docs/operations.md");
  const [container] = parse(first("yaml")).spec.template.spec.containers;
  for (const [command, ...args] of [
    container.args,
    /^ExecStart=\S+ (.*)/m.exec(first("ini"))![1].split(" "),
  ]) {
    const root = scratch();
    writeFiles(root, { "etc/quadmill/quadmill.yaml": 'server: { token: "${QUADMILL_TOKEN}" }' });
    const local = args.map((arg) => (arg.startsWith("/") ? root + arg : arg.replace("0.0.0.0", "127.0.0.1")));
    const { url } = await spawnDaemon(local, { env: { QUADMILL_TOKEN: "a-token-for-this-test" } });
    expect([command, (await fetch(url + container.livenessProbe.httpGet.path)).status]).toEqual([
      "daemon",
      200,
    ]);
  }
});
