import { cpSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { quadmill, spawnDaemon } from "../support/cli.js";
import { describeWith } from "../support/needs.js";
import { scratch, writeFiles } from "../support/scratch.js";
import { COUNCIL, MERGED } from "../lookup/graph.js";
import {
  card,
  downloaded,
  eventually,
  resource,
  runQuery,
  search,
  tab,
  textOf,
  title,
  useChromium,
} from "./browser.js";

const TIDEWICK = "urn:quadmill:entity:Organization:tidewick%20instruments";
const HTML = "<img src=x onerror=alert(1)>";

const ODD_FILES = {
  [`odd/${HTML}.md`]: `---\ntitle: "<script>alert(2)</script>"\n---\n\n# <i>Quokka</i>\n\nThe quokka says ${HTML} twice.\n`,
  [`odd/${HTML}.pdf`]: "%PDF-1.4 cut short",
  "odd/links.ttl": `@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
    <javascript:alert(3)> rdfs:label "${HTML} wombat" ; rdfs:comment "=1+1" ; rdfs:seeAlso <javascript:alert(4)>, <data:text/html,hi> .
    <urn:x:note> <https://schema.org/mentions> <urn:x:hub> ; rdfs:label "A note" .
    ${MERGED}
    ${Array.from({ length: 30 }, (_, n) => `<urn:x:hub> <urn:x:hasPart> <urn:x:part${n}> .`).join("\n")}`,
};

/** The first file passes. The others wait for the gate, and one of them fails until the fault is mended. */
const GATED_STEP = `import { existsSync, mkdirSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
export default {
  type: "gated",
  async run({ file, params: { dir } }) {
    if (mkdirSync(dir + "/first", { recursive: true })) return {};
    while (!existsSync(dir + "/gate")) await setTimeout(50);
    if (!existsSync(dir + "/mended")) throw new Error("the scanner is unplugged");
    return {};
  },
};`;

describeWith(["chromium"], "the console", () => {
  const open = useChromium();
  let cwd: string;

  beforeAll(async () => {
    cwd = mkdtempSync(join(tmpdir(), "quadmill-test-"));
    cpSync(new URL("../../examples", import.meta.url), join(cwd, "examples"), { recursive: true });
    const sources = [
      { name: "examples", input_path: "examples", pipeline: "knowledge", settle: 0 },
      { name: "odd", input_path: "odd", settle: 0 },
    ];
    writeFiles(cwd, {
      ...ODD_FILES,
      "quadmill.yaml": JSON.stringify({ sources }),
      "locked.yaml": JSON.stringify({ sources, server: { token: "a-token-for-this-test" } }),
    });
    // The PDF that is cut short fails.
    expect((await quadmill(["ingest"], { cwd })).code).toBe(1);
  });
  afterAll(() => rmSync(cwd, { recursive: true, force: true }));

  test("a merged IRI leads to its node, which has its preferred name and says why each spelling was merged", async () => {
    const { url } = await spawnDaemon([], { cwd });
    const page = await open(url, resource("urn:quadmill:entity:Organization:wtc"));
    await title(page).toBe("World Tea Council");
    expect(page.url()).toContain(resource(COUNCIL));
    await textOf(card(page, "Also known as")).toContain("WTC (acronym; joined to World Tea Council)");
    await textOf(card(page, "Also known as")).toContain(
      "World Tea Council (the same name, found with another class)",
    );
    await textOf(card(page, "Facts")).not.toContain("WTC");
  });

  test("a question leads, by keyboard, to a company, its facts, and the passages that back them", async () => {
    const page = await open((await spawnDaemon([], { cwd })).url);
    await title(page).toBe("Sources");
    await page.keyboard.press("/");
    await page.keyboard.type("who founded Tidewick Instruments?\n");
    await textOf(card(page, "Passages")).toContain("Helen Marrowby founded Tidewick Instruments in 2011");
    await textOf(card(page, "Passages").locator("mark")).toContain("founded");

    await card(page, "Names").getByRole("link").first().press("Enter");
    await title(page).toBe("Tidewick Instruments");
    await eventually(() => page.evaluate("document.activeElement.tagName")).toBe("MAIN");
    await textOf(card(page, "Where it is mentioned")).toContain("annual-report-2024.pdf page 1");
    await textOf(card(page, "Neighbours").getByRole("link")).toMatch(
      /overview\.md.*Fjordlys Sensors.*Bristol/,
    );

    const owned = card(page, "Facts").getByRole("listitem").filter({ hasText: "belongs to" });
    await owned.getByRole("button", { name: /Also said in/ }).press("Enter");
    await textOf(owned).toMatch(/^Fjordlys Sensors belongs to Tidewick Instruments .*2025-04-17-board\.txt/);
    await textOf(owned).toContain("fjordlys-acquisition.html");

    await card(page, "Facts")
      .getByRole("listitem")
      .filter({ hasText: "was founded by" })
      .getByRole("link", { name: "overview.md" })
      .press("Enter");
    await textOf(card(page, "Text").locator("mark")).toContain("Helen Marrowby founded Tidewick Instruments");
    await textOf(card(page, "Facts found in it")).toContain("Daniel Okwell works for Tidewick Instruments");
    await card(page, "Text").getByRole("link", { name: "Bristol" }).press("Enter");
    await title(page).toBe("Bristol");

    await tab(page, "Explore").press("Enter");
    await page.getByRole("link", { name: /\d+ Person/ }).press("Enter");
    await title(page).toBe("Person");
    await textOf(page.getByRole("row")).toContain("Ingrid Solvaker");

    await page.goto(page.url().replace(/#.*/, `#/${resource("urn:x:hub")}`));
    await textOf(card(page, "Facts")).toContain("A note mentions");
    await card(page, "Facts").getByRole("button", { name: "Show more of the 30" }).click();
    await eventually(() => card(page, "Facts").getByText("has part", { exact: true }).count()).toBe(30);
  });

  test("the editor runs every example, completes from the graph, explains a bad query and lets the keyboard go", async () => {
    const page = await open((await spawnDaemon([], { cwd })).url, "sparql");
    const editor = page.getByLabel("SPARQL query");
    await editor.waitFor({ state: "attached" });
    const examples = await card(page, "Examples").getByRole("button").all();
    expect(examples.length).toBeGreaterThan(5);
    for (const example of examples) {
      await Promise.all([
        page.waitForResponse(
          (reply) => reply.request().postData()?.startsWith("SELECT DISTINCT ?s ?p ?o { VALUES") === false,
        ),
        example.click(),
      ]);
      // No file of the examples has two names.
      await textOf(card(page, "Answer")).toMatch(
        (await example.innerText()).includes("several names") ? / 0 rows/ : / [1-9]\d* rows? in/,
      );
      await textOf(page.locator(".workbench").getByRole("status")).toContain("Ctrl+Enter runs");
    }

    await editor.focus();
    await page.keyboard.press("ControlOrMeta+A");
    await page.keyboard.type("SELECT ?who { ?who schema:");
    await textOf(page.locator(".CodeMirror-code")).toContain("PREFIX schema: <https://schema.org/>");
    await page.keyboard.type("works");
    await page.keyboard.press("Control+Space");
    await page.getByText("schema:worksFor", { exact: true }).and(page.locator(".CodeMirror-hint")).waitFor();
    await page.keyboard.press("Enter");
    await page.keyboard.insertText(` <${TIDEWICK}> }`);
    await page.keyboard.press("Tab");
    await eventually(() => page.evaluate("document.activeElement.textContent")).toBe("Run");
    await page.keyboard.press("Enter");
    await textOf(card(page, "Answer")).toMatch(/ who .*Priya Thornlea/);

    await runQuery(page, "SELECT * {\n ?a ?b }");
    await textOf(page.getByRole("alert")).toMatch(/not valid.*line 2/);
    await textOf(page.locator(".workbench").getByRole("status")).toContain("Line 2");
    await runQuery(page, 'ASK { ?file doc:name "overview.md" }');
    await textOf(card(page, "Answer")).toContain("Yes");
    await runQuery(page, `DESCRIBE <${TIDEWICK}>`);
    await textOf(card(page, "Answer")).toContain('"Tidewick Instruments"');
    await runQuery(page, "SELECT * { ?s ?p ?o } LIMIT 130");
    await page.getByRole("button", { name: "Next" }).click();
    await textOf(card(page, "Answer")).toContain("Rows 101 to 130");
  });

  test("names, titles and IRIs that look like HTML or scripts stay text", async () => {
    const { url } = await spawnDaemon([], { cwd });
    const page = await open(url, "failures");
    const shows = async (text: string) => {
      await textOf(page.getByRole("main")).toContain(text);
      expect(await page.locator("main :is(img, script, i), a:not([href^='#/'])").count()).toBe(0);
    };
    await shows(`${HTML}.pdf`);
    await tab(page, "Files").click();
    await page.getByLabel("Source").focus();
    await page.keyboard.press("End");
    await textOf(page.getByRole("row")).toMatch(/^(?!.*examples: ).*odd: /);
    expect(await page.evaluate("document.activeElement.value")).toBe("odd");
    await page.getByRole("link", { name: `${HTML}.md` }).click();
    await shows("Title <script>alert(2)</script>");
    await shows(`The quokka says ${HTML} twice.`);
    await search(page, `quokka "\\ ${HTML}`);
    await shows(`The quokka says ${HTML} twice.`);
    await search(page, "wombat");
    await card(page, "Names")
      .getByRole("link", { name: `${HTML} wombat` })
      .click();
    await card(page, "Neighbours").waitFor();
    await shows("see also javascript:alert(4)");
    await card(page, "Neighbours").getByRole("link", { name: "javascript:alert(4)" }).click();
    await title(page).toBe("javascript:alert(4)");
    await shows("wombat");

    await page.goto(`${url}/#/${resource("urn:x> ?p ?o } #")}`);
    await shows("is not an IRI");

    await tab(page, "SPARQL").click();
    await runQuery(
      page,
      "SELECT ?s ?text (-1.5 AS ?n) { ?s rdfs:comment ?text FILTER (?s = <javascript:alert(3)>) }",
    );
    await shows(`${HTML} wombat =1+1`);
    const { bytes } = await downloaded(page, "Download as CSV");
    expect(bytes.toString()).toBe(`\ufeffs,text,n\r\n${HTML} wombat,"'=1+1",-1.5`);
  });

  test("a kind lists its members in order, and a graph with few names has them all read", async () => {
    const { url } = await spawnDaemon([], { cwd });
    const page = await open(url, `kind?${new URLSearchParams({ iri: "https://schema.org/Person" })}`);
    await textOf(page.getByRole("row")).toMatch(/Daniel Okwell.*Helen Marrowby/);
    await search(page, "Helen Marrowby");
    await textOf(card(page, "Names").getByRole("link").first()).toContain("Helen Marrowby");
    await textOf(card(page, "Names")).not.toContain("Too many");
  });

  test("every page fits a phone, and the colours follow the system or the switch", async () => {
    const { url } = await spawnDaemon([], { cwd });
    const page = await open(url, "", { colorScheme: "dark", viewport: { width: 360, height: 700 } });
    const { runs } = await (await fetch(`${url}/api/runs?source=examples`)).json();
    const pages = {
      sources: "Last run",
      search: "Most mentioned",
      "search?q=Fjordlys": "suppliers.csv",
      files: "overview.md",
      runs: "Succeeded",
      [`run?id=${runs[0].run_id}`]: "relations",
      failures: "corrupt",
      sparql: "SELECT",
      [resource(TIDEWICK)]: "annual-report-2024.pdf page 1",
    };
    for (const [route, text] of Object.entries(pages)) {
      await page.goto(`${url}/#/${route}`);
      await textOf(page.getByRole("main")).toContain(text);
      expect(await page.evaluate("document.documentElement.scrollWidth"), route).toBeLessThanOrEqual(360);
    }

    const brightness = () =>
      eventually(() =>
        page.evaluate<number>("Number(getComputedStyle(document.body).backgroundColor.match(/\\d+/))"),
      );
    await brightness().toBeLessThan(50);
    await page.getByRole("button", { name: "Switch between light and dark" }).click();
    await brightness().toBeGreaterThan(200);
    await page.reload();
    await brightness().toBeGreaterThan(200);
  });

  test("with a token set, the page loads without it, asks for it, and then uses it for downloads too", async () => {
    const { url } = await spawnDaemon(["--config", "locked.yaml"], { cwd });
    const page = await open(url, "files?key=overview");
    await page.getByLabel("Token").fill("a guess");
    await page.keyboard.press("Enter");
    await textOf(page.getByRole("alert")).toContain("not the daemon's token");
    await page.getByLabel("Token").fill(" a-token-for-this-test ");
    await page.keyboard.press("Enter");

    await page.getByRole("link", { name: "overview.md" }).click();
    await page.reload();
    const bytes = readFileSync(join(cwd, "examples/company/overview.md"));
    expect(await downloaded(page, "Download")).toEqual({ name: "overview.md", bytes });
    await page.getByRole("button", { name: "Forget the token" }).click();
    await title(page).toBe("Quadmill needs its token");
  });

  test("a run is started, watched, drawn, and its failure retried", async () => {
    const dir = scratch({ "in/a.txt": "one", "in/b.txt": "two", "gated.js": GATED_STEP });
    const steps = [
      { id: "text", type: "text" },
      { id: "scan", type: "./gated.js", after: ["text"], params: { dir }, retry: { max_retries: 0 } },
    ];
    const sources = [{ name: "in", input_path: "in", pipeline: "p", settle: 0 }];
    writeFiles(dir, { "quadmill.yaml": JSON.stringify({ sources, pipelines: { p: { steps } } }) });
    const daemon = await spawnDaemon([], { cwd: dir });
    const page = await open(daemon.url);

    await textOf(card(page, "in")).toContain("Not run yet");
    await page.getByRole("button", { name: "Run now" }).click();
    await textOf(card(page, "in")).toMatch(/Running.*1 of 2 listed/);
    await page.getByRole("link", { name: "This run" }).click();
    const step = page.getByRole("group", { name: "step scan, after text" });
    await textOf(step).toContain("1 ran 0 cached 0 skipped 0 failed");
    writeFiles(dir, { gate: "" });
    await textOf(step).toContain("1 failed");
    await textOf(card(page, "Errors")).toContain("the scanner is unplugged");

    await tab(page, "Failures 1").click();
    await textOf(card(page, "in")).toMatch(/\.txt step scan .*the scanner is unplugged/);
    writeFiles(dir, { mended: "" });
    await page.getByRole("button", { name: "Retry" }).click();
    await textOf(page.getByRole("main")).toContain("No file is failing");
    await tab(page, "Runs").click();
    await textOf(page.getByRole("row")).toMatch(/in Succeeded .* in Some files failed/);

    await tab(page, "Sources").click();
    daemon.child.kill("SIGTERM");
    await daemon.ended;
    await textOf(page.getByRole("alert")).toContain("The daemon does not answer");
  });
});
