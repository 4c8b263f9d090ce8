import { expect, onTestFinished, test } from "vitest";
import { describeWith } from "../support/needs.js";
import { eventually, resource } from "./browser.js";
import { KEYS, openFirefox } from "./firefox.js";
import { serveConsole, staff } from "./served.js";

describeWith(["firefox-esr"], "the console in Firefox", () => {
  test("shows each page, and edits and answers a query", async () => {
    const daemon = await serveConsole();
    onTestFinished(daemon.stop);
    const [tab] = await Promise.all([openFirefox(), daemon.ingest(staff("Engineer"))]);
    const shows = (text: string, selector = "main") => eventually(() => tab.textOf(selector)).toContain(text);

    const pages = {
      sources: "Succeeded",
      files: "staff.ttl",
      runs: "1 added",
      "search?q=107": "Person 107",
      [resource("urn:staff:100")]: "Engineer",
      [`sparql?${new URLSearchParams({ query: "SELECT ?a, ?b { ?a schema:jobTitle ?b }" })}`]:
        "Remove this comma",
    };
    for (const [route, text] of Object.entries(pages)) {
      await tab.goto(`${daemon.url}/#/${route}`);
      await shows(text);
    }

    await shows(",", ".mistake");
    await tab.evaluate('document.querySelector(".editor textarea").focus()');
    await tab.withControl(KEYS.enter);
    await shows("line 1, column 10", "[role=alert]");
    await tab.type(KEYS.delete);
    await tab.withControl(KEYS.enter);
    await shows("Person 100", ".answer");
    expect(tab.faults).toEqual([]);
  });
});
