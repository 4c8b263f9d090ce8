import { expect, test } from "vitest";
import { prepareQuery } from "../../src/store/query-text.js";
import { mayCallService } from "../../src/store/remote/service-clause.js";

const prepare = (sparql) => prepareQuery({ sparql, resultsType: "results", graphType: "graph" });

test.each([
  ["\ufeff# SELECT\r\nBASE <a:#> PREFIX select: <b:#>\r\nconstruct{}{}", "construct", "ours"],
  ["PREFIX:<a:>SELECT*FROM<a:g>{}", "select", "from"],
  ["DESCRIBE <a:from> ?from ex:from", "describe", "ours"],
  [`ASK { ?s ?p """ " FROM """, 'it\\'s FROM', "x"@from }`, "ask", "ours"],
])("%j is a %s over %s dataset", (sparql, form, dataset) => {
  expect(prepare(sparql)).toMatchObject({ form, dataset });
});

test.each(['\\"', '\\"""', "<a", "a\\.", "service#", "service", "service<"])(
  "a query of nothing but %j is read to its end",
  (piece) => {
    const sparql = `ASK { "${piece.repeat(1_900_000 / piece.length)}`;
    expect(prepare(sparql).form).toBe("ask");
    // Giving up counts as finding one.
    expect(mayCallService(sparql)).toBe(piece === "service#" || piece === "service");
  },
);

test("a longer query is refused", () => {
  expect(() => prepare(`ASK {}${" ".repeat(2_000_000)}`)).toThrow(/longer than 2,000,000/);
});
