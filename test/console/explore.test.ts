import { createHash } from "node:crypto";
import { rmSync } from "node:fs";
import { join } from "node:path";
import type { Locator, Page } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { zipOf } from "../support/containers.js";
import { describeWith } from "../support/needs.js";
import { writeFiles } from "../support/scratch.js";
import { startOxigraph } from "../support/sparql-servers.js";
import { card, eventually, resource, search, tab, textOf, title, useChromium } from "./browser.js";
import { serveConsole } from "./served.js";

const many = (count: number, make: (n: number) => string) =>
  Array.from({ length: count }, (_, n) => make(n)).join("\n");

const ENDING = "before otters quietly nibble frozen rhubarb";
const SECTIONS = {
  44: `The gulls came early. ${"Nothing moved on the quay, and the tide was slow. ".repeat(20)}We left ${ENDING}.`,
  50: "Maria Lopez has been the chief executive of Globex Corp since 2019.",
};

const FILES = {
  "text/log.md": many(60, (n) => `## Day ${n + 1}\n\n${SECTIONS[n] ?? "The harbour was calm."}\n`),
  "text/deal.txt": "Globex Corp acquired Initech Ltd. Tom Lund was the chairman of Globex Corp until 2018.",
  "text/fund.txt": "The International Monetary Fund cut its forecast. Globex Corp agreed.",
  "text/loan.txt": "A loan from the IMF arrived. Exports to the U.S. rose, and we use them to keep us going.",
  "text/owner.txt": "Umbrella Inc acquired Hooli Ltd.",
  "text/gone.txt": "The walrus has left the building.",
  "decisions.csv": "",
  "data/broken.pdf": "%PDF-1.4 cut short",
  "data/people.csv": `id,full name,score\n${many(120, (n) => `${n},${n === 77 ? "Renée Ødegård" : `Clerk ${n}`},${(n - 60) / 4}`)}`,
  "data/things.ttl": `@prefix : <urn:x:> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
    @prefix foaf: <http://xmlns.com/foaf/0.1/> .
    :zoe a :Q5 ; foaf:name "Zoë Müller" ; :P108 :att ; :P27 :de .
    :matt a :Q5 ; foaf:name "Matt Tate" . :elo a :Q5 ; foaf:name "Élodie Roy" .
    :att <http://schema.org/name> "AT&T" .
    :de rdfs:label "Allemagne"@fr, "Germany"@en, "Deutschland"@de .
    :P108 rdfs:label "employer"@en, "Arbeitgeber"@de . :Q5 rdfs:label "human"@en .
    :paper <http://purl.org/dc/elements/1.1/title> "On Tides" ; :authors (:zoe :matt "and others") .
    ${many(94, (n) => `:thing${n} a :Sort${n} .`)}`,
};

const fileIri = (name: string) => `urn:sha256:${createHash("sha256").update(FILES[name]).digest("hex")}`;
const link = (within: Page | Locator, name: string | RegExp) => within.getByRole("link", { name }).first();
const rows = (page: Page, name: string) => card(page, name).locator("tbody tr");
const marks = (where: Locator) => eventually(() => where.locator("mark").allInnerTexts());
const isInView = (where: Locator) =>
  eventually(async () => {
    const { y = -1 } = (await where.boundingBox()) ?? {};
    return y >= 0 && y < where.page().viewportSize()!.height;
  });

async function filter(page: Page, label: string, text: string) {
  await page.getByLabel(label).fill(text);
  await page.keyboard.press("Enter");
}

describeWith(["chromium"], "exploring in the console", () => {
  const open = useChromium();
  let daemon: Awaited<ReturnType<typeof serveConsole>>;

  beforeAll(async () => {
    const text = [
      { id: "base", type: "pipeline:knowledge" },
      { id: "resolve", type: "resolve", after: ["base.relations"], params: { decisions: "decisions.csv" } },
    ];
    const data = [
      { id: "base", type: "pipeline:default" },
      { id: "table", type: "table", include: ["*.csv"] },
    ];
    const kept = { on_removed: "keep", on_replaced: "keep", settle: 0 };
    daemon = await serveConsole(
      {
        sources: ["text", "data"].map((name) => ({ name, input_path: name, pipeline: `${name}s`, ...kept })),
        pipelines: { texts: { steps: text }, datas: { steps: data } },
      },
      { ...FILES, "data/box.zip": zipOf({ "b.txt": "The second, and longer.", "a.txt": "The first." }) },
    );
    await Promise.all([daemon.run("text"), daemon.run("data")]);
  });
  afterAll(() => daemon.stop());

  test("a fact and a hit open their file at the words, and Back returns", async () => {
    const page = await open(daemon.url, "search", { viewport: { width: 375, height: 500 } });
    await link(card(page, "Most mentioned"), "Globex Corp").click();
    const job = card(page, "Facts").getByRole("listitem").filter({ hasText: "Maria Lopez works for" });
    await textOf(job).toMatch(/as chief executive since 2019 .*confidence \d+%/);
    await textOf(card(page, "Facts that have ended")).toMatch(
      /Tom Lund works for Globex Corp as chairman until 2018/,
    );
    await textOf(card(page, "Facts")).not.toMatch(/Tom Lund works/);

    await link(job, "log.md").click();
    const current = card(page, "Text").locator("[aria-current]");
    await marks(current).toEqual([SECTIONS[50]]);
    await isInView(current.locator("mark")).toBe(true);
    await textOf(card(page, "Text")).toMatch(/earlier passages Passage 49 .*Passage 51 .*Passage 54 [^P]*$/);
    await textOf(card(page, "Facts in this passage")).toContain("Maria Lopez works for Globex Corp");
    await page.goBack();
    await isInView(link(job, "log.md")).toBe(true);

    await search(page, ENDING);
    await marks(card(page, "Passages")).toEqual(ENDING.split(" "));
    await textOf(card(page, "Passages")).not.toContain("The gulls");
    await link(card(page, "Passages"), "log.md").click();
    await marks(current).toEqual(ENDING.split(" "));
    await isInView(current.locator("mark").first()).toBe(true);
    await filter(page, "Go to passage", "7");
    await textOf(current).toContain("Passage 7 · Day 7");
    expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(375);
  });

  test("a data file lists its resources, each leads back to its row, and a container lists its members", async () => {
    const page = await open(daemon.url, resource(fileIri("data/people.csv")));
    const records = card(page, "Resources");
    await textOf(records).toMatch(/1 to 50 of 120 Full name Id Score Clerk 0 0 -15 Clerk 1 1 -14.75/);
    await link(records, "Score").click();
    await records.locator("[aria-sort=ascending]").waitFor();
    await link(records, "Score").click();
    await textOf(rows(page, "Resources").first()).toBe("Clerk 119 119 14.75");
    await link(records, "Next page").click();
    await textOf(records).toMatch(
      /51 to 100 of 120 .* 0.25 Clerk 60 60 0 Clerk 59 59 -0.25 Clerk 58 58 -0.5 /,
    );
    await filter(page, "Filter by value", "renee odegard");
    await textOf(rows(page, "Resources")).toBe("Renée Ødegård 77 4.25");
    await link(records, "Renée").click();
    await title(page).toBe("Renée Ødegård");
    await link(card(page, "Described in"), "people.csv").click();
    await textOf(records.locator("[aria-current]")).toBe("Renée Ødegård");
    await isInView(records.locator("[aria-current]")).toBe(true);

    await page.goto(`${daemon.url}/#/${resource("urn:x:zoe")}`);
    await card(page, "Facts").getByRole("button", { name: "Source" }).first().click();
    await link(card(page, "Facts"), "things.ttl").click();
    await textOf(records).toContain("1 to 50 of 102");
    await records.getByLabel("Kind").selectOption({ label: "Human (3)" });
    await textOf(rows(page, "Resources").locator("td:first-child")).toBe("Zoë Müller Matt Tate Élodie Roy");

    await search(page, "box.zip");
    await link(card(page, "Names"), "box.zip").click();
    await textOf(rows(page, "Members")).toBe("a.txt 10 bytes b.txt 23 bytes");
    await link(card(page, "Members"), "Size").click();
    await textOf(rows(page, "Members")).toBe("b.txt 23 bytes a.txt 10 bytes");
  });

  test("names are in the reader's language, and are found by whole words without their accents", async () => {
    const page = await open(daemon.url, "search?q=Zoe+Muller", { locale: "de-AT" });
    await textOf(card(page, "Names").getByRole("link")).toBe("Zoë Müller");
    await link(card(page, "Names"), "Zoë").click();
    await textOf(card(page, "Facts")).toMatch(/Zoë Müller Arbeitgeber AT&T .*Deutschland/);
    await textOf(card(page, "Details")).toContain("Kind Human");
    await textOf(card(page, "Lists that have it")).toMatch(
      /On Tides authors Zoë Müller ?Matt Tate ?and others/,
    );
    for (const [typed, found] of [
      ["AT&T", "AT&T"],
      ["allemagne", "Deutschland"],
      ["Elod", "Élodie Roy"],
      ["U.S.", "U.S."],
    ] as const) {
      await search(page, typed);
      await title(page).toBe(typed);
      await textOf(card(page, "Names").getByRole("link")).toBe(found);
    }
    await link(card(page, "Names"), "U.S.").click();
    await marks(card(page, "Where it is mentioned")).toEqual(["U.S."]);
  });

  test("kinds and their things are counted, sorted, filtered and paged", async () => {
    const page = await open(daemon.url, "search");
    const tiles = page.getByRole("list", { name: "Kinds of things" });
    await textOf(page.getByRole("main")).toContain("Kinds: 1 to 28 of 99");
    await page.goto(`${daemon.url}/#/search?after=84`);
    await eventually(() => tiles.getByRole("link").count()).toBe(15);
    await filter(page, "Filter kinds", "hum");
    await textOf(tiles).toBe("3 Human");
    await link(tiles, "Human").click();
    await textOf(rows(page, "Of this kind")).toBe("Élodie Roy Matt Tate Zoë Müller");
    await filter(page, "Filter by name", "mull");
    await textOf(rows(page, "Of this kind")).toBe("Zoë Müller");

    await tab(page, "Explore").click();
    await link(card(page, "Most mentioned"), "All").click();
    await textOf(rows(page, "Of this kind")).toMatch(
      /^Globex Corp 3 3 International Monetary Fund 2 2 Hooli/,
    );
  });

  test("two things are joined by their paths, each step with its words", async () => {
    const page = await open(daemon.url, resource("urn:quadmill:entity:Person:maria%20lopez"));
    await link(page, "Paths").click();
    await filter(page, "To which name?", "Ltd");
    await link(card(page, "To"), "Initech").click();
    await textOf(card(page, "Path 1")).toMatch(
      /2 steps Maria Lopez Globex Corp Initech Ltd .*log\.md.*deal\.txt/,
    );
    await link(card(page, "From"), "Change").click();
    await filter(page, "From which name?", "tom lund");
    await textOf(page.getByRole("main")).toContain("No path of up to 4 steps");
    await page.getByLabel("Facts").selectOption("Also ended facts");
    await textOf(card(page, "Path 1")).toContain("until 2018");
  });

  test("after a run, pages show what was replaced, removed or split, with no reload", async () => {
    const page = await open(daemon.url, resource(fileIri("data/broken.pdf")));
    await textOf(page.getByRole("note")).toContain("This file failed in the step base.text.");
    await page.goto(`${daemon.url}/#/${resource("urn:quadmill:entity:Organization:imf")}`);
    const line = await card(page, "Also known as").locator(".decision").first().innerText();
    expect(line).toBe("IMF,International Monetary Fund,different");

    await search(page, "walrus");
    await textOf(card(page, "Passages")).toMatch(/gone.txt The walrus has left the building.$/);
    rmSync(join(daemon.folder, "text/gone.txt"));
    writeFiles(daemon.folder, { "text/owner.txt": "A walrus runs Hooli now.", "decisions.csv": line });
    await daemon.run("text");
    await textOf(card(page, "Passages")).toMatch(/A walrus runs Hooli now. gone.txt Removed from its source/);
    await link(card(page, "Passages"), "gone.txt").click();
    await textOf(page.getByRole("note")).toContain("This file was removed from its source.");

    await page.goto(`${daemon.url}/#/${resource("urn:quadmill:entity:Organization:umbrella%20inc")}`);
    await textOf(card(page, "Facts")).toMatch(/owner.txt .*Replaced by a newer version/);
    await link(card(page, "Facts"), "owner.txt").click();
    await link(page.getByRole("note"), "a newer version").click();
    await textOf(card(page, "Text")).toContain("A walrus runs");
    expect(await page.getByRole("note").count()).toBe(0);

    await page.goto(`${daemon.url}/#/${resource("urn:quadmill:entity:Organization:imf")}`);
    await title(page).toBe("IMF");
  });
});

describeWith(["chromium", "oxigraph"], "exploring a graph on a SPARQL server", () => {
  const open = useChromium();

  test("a SPARQL server that was wiped or has stopped is not taken for an empty graph", async () => {
    const server = await startOxigraph();
    onTestFinished(() => server.stop());
    const remote = await serveConsole({ store: server.store });
    onTestFinished(() => remote.stop());
    await remote.ingest(FILES["data/things.ttl"]);
    await server.wipe();

    const page = await open(remote.url, "search");
    const notice = page.getByRole("status", { name: "Store" });
    for (const route of ["search", "kind?iri=urn:x:Q5", resource("urn:x:zoe")]) {
      await page.goto(`${remote.url}/#/${route}`);
      await textOf(notice).toContain("it was wiped");
      await eventually(() => page.getByRole("status", { name: "Loading" }).count()).toBe(0);
      await textOf(page.getByRole("main")).not.toMatch(/is empty|are none|says nothing/);
    }
    await remote.run("in");
    await title(page).toBe("Zoë Müller");
    await server.kill();
    await tab(page, "Explore").click();
    await textOf(notice).toContain("does not answer");
  });
});
