import { once } from "node:events";
import { cpSync, mkdtempSync, renameSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Page } from "playwright-core";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { resolveConfig } from "../../src/config/load.js";
import { type Daemon, startDaemon } from "../../src/daemon/daemon.js";
import { open as openLibrary } from "../../src/library/open.js";
import { describeWith } from "../support/needs.js";
import { writeFiles } from "../support/scratch.js";
import { sharedMinio } from "../support/shared-s3.js";
import { card, eventually, tab, textOf, title, useChromium } from "./browser.js";

const EX = "@prefix ex: <https://example.org/> . @prefix sh: <http://www.w3.org/ns/shacl#> .";

const many = (count: number, name: (n: string) => string) =>
  Object.fromEntries(
    Array.from({ length: count }, (_, n) => String(n).padStart(3, "0")).map((n) => [name(n), name(n)]),
  );

const FILES = {
  "notes/Évaluation.txt": "A review of the year.",
  "notes/a-first.txt": "Said twice.",
  "notes/z/Twin.txt": "Said twice.",
  "notes/old.txt": "Soon gone.",
  "notes/ships.ttl": `${EX} ex:ada a ex:Ship ; ex:port ex:oslo . ex:bo a ex:Ship .`,
  "notes/photo.bin": Buffer.from([0, 1, 2, 255]),
  "shapes.ttl": `${EX} ex:S sh:targetClass ex:Ship ; sh:property [ sh:path ex:port ; sh:minCount 1 ; sh:message "No port" ] .`,
  "loose/cut.pdf": "%PDF-1.4 cut short",
  "moved/a.txt": "Here today.",
  ...many(60, (n) => `renamed/2025/${n}.txt`),
  ...many(100, (n) => `slow/${n}.txt`),
  "gated.js": `import { existsSync } from "node:fs";
    import { setTimeout } from "node:timers/promises";
    export default { type: "gated", async run({ file }) {
      const isHeld = Buffer.from(await file.bytes()).toString() >= "slow/012";
      while (isHeld && !existsSync(new URL("gate", import.meta.url))) await setTimeout(50);
      return {};
    } };`,
};

describeWith(["chromium", "minio"], "the console's sources, runs, failures and files", () => {
  const open = useChromium();
  let [cwd, hookStatus] = ["", 400];
  let daemon: Daemon;
  const hook = createServer((request, response) =>
    request.resume().on("end", () => response.writeHead(hookStatus).end()),
  );

  beforeAll(async () => {
    cwd = mkdtempSync(join(tmpdir(), "quadmill-test-"));
    writeFiles(cwd, FILES);
    const minio = await sharedMinio();
    await once(hook.listen(0, "127.0.0.1"), "listening");
    const sources = [
      { name: "notes", input_path: "notes" },
      { name: "moved", input_path: "moved", pipeline: "none" },
      { name: "renamed", input_path: "renamed", pipeline: "none" },
      { name: "slow", input_path: "slow", pipeline: "gated", concurrency: 2 },
      { name: "no-bucket", input_path: "s3://no-such-bucket/", s3: minio.s3 },
      {
        name: "refusing",
        input_path: `s3://${await minio.makeBucket()}/`,
        s3: { ...minio.s3, secret_access_key: "not-the-secret-key" },
      },
    ];
    const written = {
      sources: sources.map((source) => ({ ...source, settle: 0 })),
      pipelines: { gated: { steps: [{ id: "gated", type: "./gated.js" }] } },
      rules: [{ name: "checks", shacl: "shapes.ttl" }],
      outputs: [
        { name: "hook", type: "webhook", url: `http://127.0.0.1:${(hook.address() as AddressInfo).port}/` },
      ],
      data_dir: "data",
      history: "1d",
      server: { port: 0 },
    };
    const config = resolveConfig(written, cwd);
    const quadmill = await openLibrary(config);
    for (const source of ["notes", "moved", "renamed"]) await quadmill.ingest({ source });
    await quadmill.ingest({ input_path: join(cwd, "loose"), settle: "0s" });
    await quadmill.close();
    vi.spyOn(process.stderr, "write").mockReturnValue(true);
    daemon = await startDaemon(() => config);
  });
  afterAll(async () => {
    writeFiles(cwd, { gate: "" });
    await daemon?.stop();
    hook.close();
    vi.restoreAllMocks();
    rmSync(cwd, { recursive: true, force: true });
  });

  const runNow = (page: Page, name: string) => page.getByRole("button", { name: `Run now: ${name}` }).click();
  const badge = (page: Page, name: string, look: string) =>
    textOf(card(page, name).locator(`header .badge.${look}`));
  const rows = (page: Page) => textOf(page.locator("tbody tr"));
  const fitsPhone = async (page: Page) =>
    expect(await page.evaluate("document.documentElement.scrollWidth")).toBeLessThanOrEqual(360);
  const PHONE = { viewport: { width: 360, height: 700 } };

  test("an output that fails says why, and a rule leads to its violations", async () => {
    const page = await open(daemon.url, "", PHONE);
    await textOf(card(page, "Outputs")).toMatch(/hook webhook Failed \d+ changes/);
    await textOf(page.getByRole("alert")).toMatch(/"hook".*400/);
    await fitsPhone(page);
    hookStatus = 200;
    await runNow(page, "moved");
    await textOf(card(page, "Outputs")).toContain("Up to date nothing");
    await card(page, "Rules").getByRole("link", { name: "1 violation" }).click();
    await rows(page).toMatch(/^\S*bo No port port\s*$/);
    await fitsPhone(page);
  });

  test("Files finds a name however it is typed, under that name, and marks what failed or was not read", async () => {
    const page = await open(daemon.url, "files");
    for (const typed of ["évaluation", "twin", "E\u0301valuation ", "TWIN.txt"]) {
      await page.getByLabel("Filter by path").fill(typed);
      await page.keyboard.press("Enter");
      await rows(page).toMatch(
        /twin/i.test(typed) ? /^Twin\.txt notes: z\/Twin\.txt notes: a-first/ : /^Évaluation\.txt /,
      );
    }
    await page.getByLabel("Filter by path").fill("");
    await page.getByLabel("State").selectOption("failed");
    await rows(page).toMatch(/^cut\.pdf Failed loose-\w+: cut\.pdf 18 bytes [\w ]+$/);
    await page.getByLabel("State").selectOption("unread");
    await rows(page).toMatch(/^photo\.bin Not wholly read notes: /);

    await tab(page, "Sources").click();
    await card(page, "notes").locator("a.warn").click();
    await textOf(card(page, "notes")).toMatch(/photo\.bin no_step .* Not read: the whole file/);
  });

  test("a list sorts and pages, and Back returns to the same place", async () => {
    const page = await open(daemon.url, "files?source=renamed");
    await page.getByRole("link", { name: "Name" }).click();
    await rows(page).toMatch(/^059\.txt /);
    const link = page.getByRole("link", { name: "012.txt" });
    await link.scrollIntoViewIfNeeded();
    const top = await page.evaluate<number>("scrollY");
    expect(top).toBeGreaterThan(500);
    await link.click();
    await title(page).toBe("012.txt");
    await page.goBack();
    await eventually(() => page.evaluate("[scrollY, document.activeElement.textContent]")).toEqual([
      top,
      "012.txt",
    ]);
    await page.getByRole("link", { name: "Next page" }).click();
    await rows(page).toMatch(/^009\.txt .* 000\.txt /);
  });

  test("a run names the files and the facts that it changed", async () => {
    writeFiles(cwd, {
      "notes/new.txt": "Just arrived.",
      "notes/ships.ttl": `${EX} ex:ada a ex:Ship ; ex:port ex:bergen ; <urn:quadmill:ns#supplies> ex:bo ; ex:motto "\\"Go\\""@en . ex:bo a ex:Ship .`,
    });
    cpSync(join(cwd, "notes/Évaluation.txt"), join(cwd, "notes/copy.txt"));
    rmSync(join(cwd, "notes/old.txt"));
    const page = await open(daemon.url, "", PHONE);
    await runNow(page, "notes");
    await textOf(card(page, "notes")).toContain("Last run: 2 added, 1 changed, 1 removed, 4 unchanged");
    await card(page, "notes").getByRole("link", { name: "Last run" }).click();
    await textOf(card(page, "Counts")).toContain("Added 2 Changed 1 Removed 1");
    const [files, facts] = ["Files changed", "Facts changed"].map((name) =>
      card(page, name).locator("tbody"),
    );
    await textOf(files).toBe(
      "Added copy.txt · the same as Évaluation.txt Added new.txt Removed old.txt Changed ships.ttl",
    );
    await eventually(() => facts.getByRole("row").count()).toBe(4);
    for (const fact of [/Removed \S*ada port \S*oslo/, /Added \S*ada port \S*bergen/, /motto "Go" @en/])
      await textOf(facts).toMatch(fact);
    await fitsPhone(page);
    await page.getByLabel("Change of fact").selectOption("removed");
    await textOf(facts).not.toContain("bergen");
    await page.getByLabel("Change of file").selectOption("1 changed");
    await textOf(files).toBe("Changed ships.ttl");
    await files.getByRole("link").click();
    await title(page).toBe("ships.ttl");
  });

  test("a run that cannot start is red, and stays among the runs once it is mended", async () => {
    renameSync(join(cwd, "moved"), join(cwd, "away"));
    const page = await open(daemon.url);
    const causes = {
      moved: /no such folder/i,
      "no-bucket": /no-such-bucket/,
      refusing: /secret|credentials/i,
    };
    for (const [name, cause] of Object.entries(causes)) {
      await runNow(page, name);
      await badge(page, name, "bad").toBe("Could not start");
      await textOf(card(page, name).getByRole("alert")).toMatch(cause);
    }
    expect(await page.content()).not.toContain("not-the-secret-key");
    renameSync(join(cwd, "away"), join(cwd, "moved"));
    await runNow(page, "moved");
    await badge(page, "moved", "good").toBe("Succeeded");
    await card(page, "moved").getByRole("link", { name: "All runs" }).click();
    await rows(page).toMatch(
      /^[\w ]+ moved Succeeded .* moved Could not start .*no such folder.* moved Succeeded/i,
    );
    await page.getByLabel("Source").selectOption("");
    await page.getByLabel("Status").selectOption("failed");
    await textOf(page.locator("tbody td.name")).toBe("refusing no-bucket moved");
  });

  test("the removals that a renamed subfolder causes are held until they are confirmed", async () => {
    renameSync(join(cwd, "renamed/2025"), join(cwd, "renamed/2026"));
    const page = await open(daemon.url);
    await runNow(page, "renamed");
    await badge(page, "renamed", "warn").toBe("Removals held");
    await textOf(card(page, "renamed")).toContain("60 objects of renamed went missing");
    await textOf(card(page, "renamed")).toMatch(
      /The run found that 60 of the \d+ objects of \S+ are missing\. If/,
    );
    await page.getByRole("button", { name: "Confirm the removal" }).click();
    await badge(page, "renamed", "good").toBe("Succeeded");
    await card(page, "renamed").getByRole("link", { name: "Last run" }).click();
    await textOf(card(page, "Files changed")).toContain("Removed 2025/000.txt · still at 2026/000.txt");
  });

  test("a folder that was ingested by its path can be retried and run", async () => {
    const page = await open(daemon.url, "failures");
    await textOf(page.getByRole("main")).toContain("cut.pdf");
    rmSync(join(cwd, "loose/cut.pdf"));
    await page.getByRole("button", { name: "Retry" }).click();
    await textOf(page.getByRole("main")).toContain("No file is failing");
    writeFiles(cwd, { "loose/late.txt": "Late." });
    await tab(page, "Sources").click();
    await runNow(page, "loose-");
    await textOf(page.getByRole("region", { name: "loose-" })).toContain("Last run: 1 added");
  });

  test("the bar and Files follow a run, and its page outlasts a lost network", async () => {
    const page = await open(daemon.url);
    const files = await open(daemon.url, "files?source=slow");
    await textOf(files.getByRole("main")).toContain("No files yet");
    await runNow(page, "slow");
    await eventually(() => page.evaluate("document.querySelector('progress')?.position")).toBe(0.12);
    await textOf(card(page, "slow")).toContain("12 of 100 listed");
    await eventually(() => files.locator("tbody tr").count()).toBe(12);

    await page.getByRole("link", { name: "This run" }).click();
    await textOf(card(page, "Files changed")).toContain("011.txt");
    await page.context().setOffline(true);
    await textOf(page.getByRole("alert")).toContain("The daemon does not answer");
    writeFiles(cwd, { gate: "" });
    await page.context().setOffline(false);
    await textOf(page.locator(".heading .badge")).toBe("Succeeded");
    await eventually(() => page.getByRole("alert").count()).toBe(0);
  });
});
