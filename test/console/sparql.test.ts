import type { Page } from "playwright-core";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { startProxy } from "../support/fault-proxy.js";
import { describeWith } from "../support/needs.js";
import { startOxigraph } from "../support/sparql-servers.js";
import {
  card,
  downloaded,
  eventually,
  resource,
  runQuery,
  tab,
  textOf,
  title,
  useChromium,
} from "./browser.js";
import { serveConsole, staff } from "./served.js";

const PEOPLE = "SELECT ?who ?kind { ?who a ?kind ; schema:name ?name } ORDER BY ?who";
const JOB = "SELECT ?job { ?who schema:jobTitle ?job }";
const PHONE = { viewport: { width: 360, height: 640 } };

const editorText = (page: Page) => textOf(page.locator(".CodeMirror-line"));
const remark = (page: Page) => textOf(page.locator(".workbench").getByRole("status"));
const press = (page: Page, name: string) => page.getByRole("button", { name, exact: true }).click();

async function write(page: Page, text: string) {
  await page.getByLabel("SPARQL query").focus();
  await page.keyboard.press("ControlOrMeta+A");
  await page.keyboard.insertText(text);
}

describeWith(["chromium"], "the SPARQL page", () => {
  const open = useChromium();

  // These follow one daemon from before its first run until it is given tokens.
  describe("on the embedded store", () => {
    let daemon;
    beforeAll(async () => void (daemon = await serveConsole({ history: "1d" })));
    afterAll(() => daemon?.stop());

    test("Ctrl+Space completes after a built-in prefix, after a semicolon, and after the first run", async () => {
      const page = await open(daemon.url, "sparql");
      const offered = async (text: string) => {
        await write(page, text);
        await page.keyboard.press("Control+Space");
      };
      const hints = () => textOf(page.locator(".CodeMirror-hint"));
      await offered("SELECT * { ?a ");
      await remark(page).toBe("No property in the graph yet.");
      await daemon.ingest(staff("Engineer"));
      await offered("SELECT * { ?a a doc:File ;");
      await hints().toMatch(/doc:name .* schema:jobTitle/);
      await offered("PREFIX s: <https://schema.org/> ASK { ?a doc:name ?b . ?a a s:");
      await hints().toBe("s:Person");
      await offered("SELECT * { ?a a doc:File ; doc:name ?n ; job");
      await hints().toBe("schema:jobTitle");
      await page.keyboard.press("Enter");
      await editorText(page).toContain("?n ; schema:jobTitle");
    });

    test("a mistake is marked with its cure, and the latest text outlasts a reload but not a link", async () => {
      const link = `sparql?${new URLSearchParams({ query: JOB })}`;
      const page = await open(daemon.url, link);
      await write(page, "SELECT * { ?f doc:name ?n FILTER(?n == 1) }");
      await remark(page).toMatch(/^Line 1, column 37: .* single "="/);
      await textOf(page.locator(".mistake")).toMatch(/^= ?=$/);
      await page.keyboard.press("Control+Enter");
      await textOf(page.getByRole("alert")).toContain("line 1, column 37");
      // The cursor is at the mistake.
      await page.keyboard.press("Delete");
      await page.reload();
      await editorText(page).toContain("FILTER(?n = 1)");
      await remark(page).toContain("Ctrl+Enter runs");

      for (const edited of ["ASK {}", "ASK { ?a ?b ?c }"]) {
        await page.goto(`${daemon.url}/#/${link}`);
        await editorText(page).toBe(JOB);
        expect(await card(page, "Answer").count()).toBe(0);
        await runQuery(page, edited);
        await textOf(card(page, "Answer")).toContain("Yes");
      }
    });

    test("on a phone the answer comes into view, Back keeps the place, and the CSV has what the table shows", async () => {
      const page = await open(daemon.url, "sparql", PHONE);
      const person = (n: number) => page.getByRole("link", { name: `Person ${n}` });
      const inView = (n: number) =>
        eventually(async () => (await person(n).boundingBox()).y).toSatisfy((y: number) => y > 0 && y < 640);
      await runQuery(page, PEOPLE);
      await inView(100);
      await press(page, "Next");
      await inView(200);
      await person(229).click();
      await title(page).toBe("Person 229");
      await page.goBack();
      await inView(229);

      const lines = async () => (await downloaded(page, "Download as CSV")).bytes.toString().split("\r\n");
      expect(await lines()).toEqual([
        "\ufeffwho,kind",
        ...Array.from({ length: 130 }, (_, n) => `Person ${100 + n},schema:Person`),
      ]);
      await page.getByLabel("Show IRIs, not names").check();
      expect((await lines())[1]).toBe("urn:staff:100,https://schema.org/Person");
    });

    test("an earlier time is chosen, shown, kept in the address, and carried to the graph's other pages", async () => {
      await daemon.ingest(staff("Director"));
      const page = await open(daemon.url, "sparql");
      await runQuery(page, "SELECT * { ?who schema:jobTitle ?job }");
      await textOf(card(page, "Answer")).toContain("Director");
      await press(page, "See an earlier time");
      await page.getByLabel("After a run").selectOption({ index: 2 });
      await textOf(card(page, "Time")).toContain("as it was after the run of in,");
      await textOf(card(page, "Answer")).toContain("Engineer");

      await page.getByRole("link", { name: "Person 100" }).click();
      await page.reload();
      await textOf(page.getByRole("main")).toContain("Engineer");
      await press(page, "Back to now");
      await textOf(page.getByRole("main")).toContain("Director");
      expect(await card(page, "Time").count()).toBe(0);

      await page.goto(`${daemon.url}/#/${resource("urn:staff:100")}&at=2001-01-01`);
      await textOf(page.getByRole("alert")).toContain("before the history begins");
    });

    test("a token is offered only what it may do", async () => {
      const tokens = ["read", "run"].map((can) => ({ name: `to ${can}`, token: `${can}-token`, can: [can] }));
      await daemon.reloadWith({ tokens });
      const page = await open(daemon.url);
      const signIn = async (token: string) => {
        await page.getByLabel("Token").fill(token);
        await page.keyboard.press("Enter");
      };
      await signIn("run-token");
      await textOf(page.getByRole("alert")).toContain("“to run” may not read");
      await signIn("read-token");

      await textOf(page.getByRole("main")).toContain("Your token may not start runs");
      expect(await page.getByRole("button", { name: "Run now" }).count()).toBe(0);
      await tab(page, "Files").click();
      await page.getByRole("link", { name: "staff.ttl" }).first().click();
      await textOf(page.getByRole("main")).toContain("Your token may not download");
      await press(page, "See an earlier time");
      await textOf(card(page, "Time")).toContain("Your token may not see the history");
    });
  });

  describeWith(["oxigraph"], "on a SPARQL server", () => {
    test("it says when the server answers badly, hangs, is wiped or is stopped", async () => {
      const server = await startOxigraph();
      onTestFinished(server.stop);
      const proxy = await startProxy(server.store.query_url);
      onTestFinished(proxy.close);
      const store = { query_url: `${proxy.url}/query`, update_url: server.store.update_url, max_retries: 0 };
      const daemon = await serveConsole({ store });
      onTestFinished(daemon.stop);
      await daemon.ingest(staff("Engineer"));
      const page = await open(daemon.url, "sparql");
      const outcome = async (query = JOB) => (await runQuery(page, query), page.locator(".outcome"));
      const answerWith = (verdict) =>
        proxy.intercept(({ body }) => (body.includes("jobTitle") ? verdict : undefined));

      await textOf(await outcome()).toContain("Engineer");
      await textOf(await outcome("SELECT ?a, ?b { ?a ?p ?b }")).toContain(
        "column 10: only spaces go between",
      );
      const json = { "content-type": "application/sparql-results+json" };
      for (const [verdict, said] of [
        [
          { status: 200, headers: { "content-type": "text/html" }, body: "<h1>Sign in</h1>" },
          "did not answer with SPARQL results",
        ],
        [
          { status: 200, headers: json, body: '{"head":{"vars":["job"]},"results":{"bindings":[' },
          "cut its answer short",
        ],
        [{ status: 200, headers: json, body: '{"ok":true}' }, "not SPARQL results"],
        [{ status: 503 }, "answered 503"],
        ["reset", "closed the connection"],
      ]) {
        answerWith(verdict);
        await textOf(await outcome()).toContain(said);
      }

      let closed = false;
      const asked = new Promise((resolve) =>
        proxy.intercept(({ body, response }) => {
          if (!body.includes("jobTitle")) return undefined;
          resolve(response.on("close", () => (closed = true)));
          return "stall";
        }),
      );
      await outcome();
      await asked;
      await press(page, "Cancel");
      await textOf(page.locator(".outcome")).toContain("it may run the query to its end");
      await eventually(async () => closed).toBe(true);

      proxy.intercept();
      await server.wipe();
      await textOf(await outcome()).toMatch(/0 rows.* it was wiped, or has not been filled yet\.$/);
      await proxy.close();
      await textOf(await outcome()).toContain("could not be reached");
    });
  });
});
