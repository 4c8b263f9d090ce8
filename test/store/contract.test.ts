import { rmSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { parse } from "oxigraph";
import { afterAll, beforeAll, beforeEach, describe, expect, onTestFinished, test } from "vitest";
import { typedTerm } from "../../src/rdf/literal.js";
import { nquad, stringTerm } from "../../src/rdf/statement.js";
import { doc, qm, xsd } from "../../src/rdf/vocabulary.js";
import { startProxy } from "../support/fault-proxy.js";
import { ledgerSource, sha256Of } from "../support/ledger.js";
import { describeWith } from "../support/needs.js";
import { scratch } from "../support/scratch.js";
import {
  startBlazegraph,
  startFuseki,
  startOxigraph,
  startRdf4j,
  startVirtuoso,
} from "../support/sparql-servers.js";
import { followerContract } from "./follower-contract.js";
import { failure, GRAPH, JSON_RESULTS, ledgerQuads, many, open, SAID, says, signal } from "./fixture.js";

const HOSTILE = [
  '" } ; DROP ALL #',
  '\\u0022 } } ; DROP ALL ; INSERT DATA { <a:a> <a:b> "',
  "\\\\u0022 \\\\\\u005C \\U00000022 \\u000A C:\\users\\Ute\\",
  "tab\tline\nreturn\r\n'''\"\"\"",
  "\0\x01\x1b[2J\x7f\x85\u2028\ufeff\uffff",
  "é e\u0301 😀 <&> ]]>",
  "\ufeffafter a byte order mark",
  "<urn:ex:s>",
  "12",
  "",
];

const TYPED = [
  ...[
    ["integer", "007"],
    ["int", "-5"],
    ["integer", "99999999999999999999"],
    ["integer", "seven"],
  ],
  ...[
    ["decimal", "1.0"],
    ["decimal", "0.250"],
    ["double", "1e3"],
    ["double", "1e-7"],
    ["float", "0.1"],
  ],
  ...[
    ["double", "INF"],
    ["boolean", "1"],
    ["dateTime", "2026-01-01T10:00:00.120+00:00"],
  ],
  ...[
    ["dateTime", "2026-01-01T10:00:00+05:30"],
    ["date", "2026-02-03"],
    ["duration", "PT90M"],
    ["gYear", "2026"],
  ],
].map(([type, text]) => `<urn:ex:s> <urn:ex:value> ${typedTerm(text, xsd(type))}`);

const termOf = ({ type, value, datatype }) =>
  type === "uri" ? `<${value}>` : datatype ? typedTerm(value, datatype) : stringTerm(value);

function contract(config: () => object, { utc = false, virtuoso = false } = {}) {
  const setUp = (more = {}) => {
    const dataDir = scratch();
    const source = ledgerSource(dataDir);
    const opened = open(dataDir, { ...config(), ...more });
    const expectInStep = async () => {
      expect(await opened.exported()).toEqual(ledgerQuads(dataDir));
      if (opened.store.follower) expect(await opened.differences()).toEqual([]);
    };
    return { dataDir, source, expectInStep, ...opened };
  };

  test("a folder with no ledger is an empty graph, until there is one", async () => {
    const dataDir = scratch();
    const { column, publish, exported } = open(dataDir, config());
    await publish();
    expect(await column(SAID)).toEqual([]);
    expect(await exported()).toEqual([]);
    await ledgerSource(dataDir).put("a", [says("one")]);
    await publish();
    expect(await column(SAID)).toEqual(["one"]);
  });

  test("a triple stays until the last file that says it is gone", async () => {
    const { source, publish, column } = setUp();
    await source.put("a", [says("both"), says("a")]);
    await source.put("b", [says("both")]);
    await publish();
    expect(await column(SAID)).toEqual(["a", "both"]);
    source.remove("a");
    await publish();
    expect(await column(SAID)).toEqual(["both"]);
    source.remove("b");
    await publish();
    expect(await column(SAID)).toEqual([]);
  });

  test("any history leaves the ledger's quads in the store", async () => {
    const { dataDir, source, publish, exported, column, expectInStep } = setUp();
    const step = fc.tuple(
      fc.constantFrom("a", "b c", "é#?"),
      fc.option(fc.subarray(many(5)), { freq: 3 }),
      fc.boolean(),
    );
    const held = new Map();
    for (const [key, statements, look] of fc.sample(step, { seed: 11, numRuns: 24 })) {
      if (statements) await source.put(key, statements);
      else if (held.has(key)) source.remove(key);
      if (statements) held.set(key, statements);
      else held.delete(key);
      if (!look) continue;
      await publish();
      const expected = [...new Set([...held.values()].flat())].sort();
      expect((await column(SAID)).map((text) => says(text))).toEqual(expected);
      expect(await exported()).toEqual(ledgerQuads(dataDir));
    }
    await publish();
    await expectInStep();
  });

  test("any text is stored, returned and retracted as text", async () => {
    const { dataDir, source, publish, column, exported, query } = setUp();
    await source.put("keep", [says("bystander")]);
    await source.put(
      'a>b {c} "%.txt',
      HOSTILE.map((text) => says(text)),
    );
    await publish();
    expect(await column(SAID)).toEqual([...HOSTILE, "bystander"].sort());
    expect(await exported()).toEqual(ledgerQuads(dataDir));

    const xml = await query(SAID, { resultsType: "application/sparql-results+xml" });
    // Virtuoso's XML ends a string at a NUL.
    expect(xml.body.includes("\ufffd\ufffd\ufffd[2J")).toBe(!virtuoso);
    // eslint-disable-next-line no-control-regex -- these are what XML cannot hold
    expect(xml.body).not.toMatch(/[\0-\x08\x0e-\x1f\uffff]|&#x?0+;/);

    source.remove('a>b {c} "%.txt');
    await publish();
    expect(await column(SAID)).toEqual(["bystander"]);
  });

  test("typed and tagged literals come back by value, and can be retracted", async () => {
    const { dataDir, source, publish, column, exported, expectInStep } = setUp();
    // Virtuoso cannot take the first three, and takes true for the 1 beside it.
    const typed = TYPED.filter((line) => !virtuoso || !/99999|seven|duration|boolean/.test(line));
    await source.put("a", [...typed, '<urn:ex:s> <urn:ex:value> "colour"@en-gb']);
    await publish();
    const inUtc = (line) => line.replace("T10:00:00+05:30", "T04:30:00Z");
    if (utc) expect(await exported()).toEqual(ledgerQuads(dataDir).map(inUtc).sort());
    else await expectInStep();
    expect(await column("SELECT ?o { ?s <urn:ex:value> ?o }")).toHaveLength(typed.length + 1);
    source.remove("a");
    await publish();
    expect(await column("SELECT ?o { ?s <urn:ex:value> ?o }")).toEqual([]);
  });

  test("the default graph is all but provenance, unless the query or the request names one", async () => {
    const { dataDir, source, publish, column, exported } = setUp();
    await source.put("a", [says("first"), `${says("named")}\turn:ex:named`]);
    await ledgerSource(dataDir, { name: "other", graph: "urn:ex:other" }).put("b", [says("second")]);
    await publish();
    const from = (clause) =>
      `SELECT ?o ${clause} { { ?s <urn:ex:says> ?o } UNION { GRAPH ?g { ?s <urn:ex:says> ?o } } }`;

    expect(await column(SAID)).toEqual(["first", "named", "second"]);
    expect(await column("SELECT ?run { ?run a qm:Run }")).toEqual([]);
    expect(await column(`SELECT ?run { GRAPH <${GRAPH}/provenance> { ?run a qm:Run } }`)).toHaveLength(1);
    const named = { defaultGraphs: ["urn:ex:other"], namedGraphs: ["urn:ex:named"] };
    expect(await column(from("FROM <urn:ex:other> FROM NAMED <urn:ex:named>"))).toEqual(["named", "second"]);
    expect(await column(from(""), named)).toEqual(["named", "second"]);
    // To Virtuoso, the half of a dataset that is not given has every graph.
    if (virtuoso)
      expect(await column(from("FROM <urn:ex:other>"))).toEqual(["first", "named", "second", "second"]);
    else {
      expect(await column(from("FROM <urn:ex:other>"))).toEqual(["second"]);
      expect(await column(from("from named <urn:ex:named>"))).toEqual(["named"]);
      expect(await column(from(""), { defaultGraphs: [GRAPH] })).toEqual(["first"]);
      expect(await column(from(""), { namedGraphs: ["urn:ex:other"] })).toEqual(["second"]);
      expect(await column(from("FROM <urn:ex:other>"), { defaultGraphs: [GRAPH] })).toEqual(["first"]);
    }
    expect(
      await column(`# FROM\nSELECT ?from { ?s <urn:ex:says> ?from FILTER (?from != "FROM") }`),
    ).toHaveLength(3);
    expect(await exported("urn:ex:named")).toEqual([nquad(says("named"), "urn:ex:named")]);
  });

  test("each form of query is answered in the media type asked for", async () => {
    const { source, publish, query } = setUp();
    await source.put("a", [says("one")]);
    await publish();
    expect(await query(SAID, { resultsType: "text/csv" })).toEqual({
      form: "select",
      mediaType: "text/csv",
      body: virtuoso ? '"o"\n"one"\n' : "o\r\none\r\n",
    });
    const ask = await query("ask { ?s a doc:File }");
    expect([ask.form, JSON.parse(ask.body).boolean]).toEqual(["ask", true]);
    for (const sparql of ["CONSTRUCT WHERE { ?s <urn:ex:says> ?o }", "DESCRIBE <urn:ex:s>"]) {
      const { body, mediaType } = await query(sparql, { graphType: "text/turtle" });
      expect(mediaType).toBe("text/turtle");
      expect(parse(body, { format: mediaType }).map(String)).toEqual([says("one")]);
    }
  });

  test("our prefixes are declared, and the user's own win", async () => {
    const { column } = setUp();
    expect(await column("SELECT (doc:File AS ?x) {}")).toEqual([doc("File")]);
    expect(await column("PREFIX doc: <urn:mine:>\nSELECT (doc:File AS ?x) {}")).toEqual(["urn:mine:File"]);
  });

  test("a syntax error names the user's own line and column", async () => {
    const { query } = setUp();
    const position = (sparql) =>
      query(sparql).catch(({ code, message }) => [code, /line \d+, column \d+/.exec(message)?.[0]]);
    expect(await position("SELECT * {\n?s a doc:File .\n?s ?p ) }")).toEqual([
      "invalid_query",
      "line 3, column 7",
    ]);
    expect(await position("SELECT * { ?s a doc:File . ?s ?p ) }")).toEqual(
      await position("SELECT * { ?s a <urn:ex> . ?s ?p ) }"),
    );
  });

  test("a mistake gets the same place and cure from every store that refuses it", async () => {
    const { source, publish, query } = setUp();
    await source.put("a", [says("one")]);
    await publish();
    for (const [sparql, cure] of [
      ["SELECT ?n {\n ?f a doc:File\n ?f doc:name ?n }", "line 2, column 7: a dot is missing after doc:File"],
      [
        "SELECT ?n { ?f doc:name ?n FILTER(LOWER(?n) = 'a') }",
        "column 35: SPARQL has no function LOWER. Use LCASE",
      ],
      ["SELECT ?n ?f { ?f doc:name ?n } GROUP BY ?n", "column 11: ?f is neither grouped nor aggregated"],
    ]) {
      const refusal = { code: "invalid_query", message: expect.stringContaining(cure) };
      // Virtuoso groups by the other variables itself.
      if (!virtuoso || !sparql.includes("GROUP")) await expect(query(sparql)).rejects.toMatchObject(refusal);
    }
  });

  test("updates and bad graph names are refused, and change nothing", async () => {
    const { source, publish, query, column, exported } = setUp();
    await source.put("a", [says("one")]);
    await publish();
    await expect(query("PREFIX a: <a:> # x\n drop all")).rejects.toMatchObject(failure("update_refused"));
    await expect(query("ASK {} ; DROP ALL")).rejects.toMatchObject(failure("invalid_query"));
    await expect(query(" ")).rejects.toMatchObject(failure("invalid_query"));
    await expect(query(SAID, { defaultGraphs: ["a b"] })).rejects.toMatchObject(failure("invalid_graph"));
    await expect(exported("urn:a> {} }")).rejects.toMatchObject(failure("invalid_graph"));
    expect(await column(SAID)).toEqual(["one"]);
  });

  test("a result over the limit is refused, and the next query is answered", async () => {
    const { source, publish, query, column } = setUp({ query: { max_result_size: "2KB" } });
    await source.put("a", many(1000));
    await publish();
    await expect(query(SAID)).rejects.toMatchObject(failure("result_too_large", /LIMIT/));
    expect(await column("SELECT (COUNT(*) AS ?n) { ?s <urn:ex:says> ?o }")).toEqual(["1000"]);
  });
}

function serverContract(start, habits) {
  let server;
  beforeAll(async () => void (server = await start()));
  beforeEach(() => server.wipe());
  afterAll(() => server?.stop());
  contract(() => ({ store: server.store }), habits);
  followerContract((dataDir) => {
    const { store, exported } = open(dataDir, { store: server.store });
    return { follower: store.follower, quads: exported, wipe: server.wipe };
  });

  const setUp = (more = {}) => {
    const dataDir = scratch();
    const warnings = [];
    const opened = open(dataDir, { store: { ...server.store, ...more } }, (message) =>
      warnings.push(message),
    );
    return { dataDir, source: ledgerSource(dataDir), warnings, ...opened };
  };

  test("neither our Files nor imported ones are foreign", async () => {
    const { source, publish, store } = setUp();
    const imported = sha256Of("imported");
    const type = `<urn:ex:f> <http://www.w3.org/1999/02/22-rdf-syntax-ns#type> <${doc("File")}>`;
    const ours = await source.put("a.ttl", [type, `<urn:ex:f> <${doc("sha256")}> "${imported}"`]);
    await publish();
    expect(await store.foreignFiles(GRAPH, [ours, imported], signal)).toEqual(new Map());
    source.remove("a.ttl");
    expect(await store.foreignFiles(GRAPH, [ours, imported], signal)).toEqual(new Map());
  });

  test("another program's File is found by its hash, among many", async () => {
    const { store } = setUp();
    const hashes = Array.from({ length: 1200 }, (_, n) => sha256Of(`${n}`));
    await server.update(`PREFIX doc: <${doc("")}> INSERT DATA {
      GRAPH <${GRAPH}> {
        <urn:ex:b> a doc:File ; doc:sha256 "${hashes[1100]}" . <urn:ex:a> a doc:File ; doc:sha256 "${hashes[1100]}" .
        <urn:ex:untyped> doc:sha256 "${hashes[1]}" . [] a doc:File ; doc:sha256 "${hashes[2]}" . }
      GRAPH <urn:ex:elsewhere> { <urn:ex:c> a doc:File ; doc:sha256 "${hashes[3]}" } }`);
    expect(await store.foreignFiles(GRAPH, hashes, signal)).toEqual(new Map([[hashes[1100], "urn:ex:a"]]));
  });

  test("what an earlier version garbled is mended, and nothing else is touched", async () => {
    const { dataDir, source, publish, exported, column } = setUp();
    const proxy = await startProxy(server.store.update_url);
    onTestFinished(() => proxy.close());
    // As earlier versions wrote: with no charset, and no word of a probe. The probe itself goes through unchanged.
    proxy.intercept(async ({ body }) => {
      if (!String(body).includes("checkpoint") || habits.virtuoso) return;
      const headers = { "content-type": "application/sparql-update" };
      const sent = { method: "POST", headers, body };
      const answer = await fetch(server.store.update_url, sent);
      return { status: answer.status, body: await answer.text() };
    });
    const update_url = proxy.url + new URL(server.store.update_url).pathname;
    await source.put("a", [says("café"), says("cafÃ©"), says("東京 😀", "é")]);
    await source.put("b", [says("retracté")]);
    await open(dataDir, { store: { ...server.store, update_url } }).publish();
    await server.update(`DELETE { GRAPH ?g { ?m ?p ?o } } INSERT { GRAPH ?g { ?m ?p ?old } }
      WHERE { GRAPH ?g { ?m ?p ?o } FILTER (?p = <${qm("checkpoint")}>) BIND (REPLACE(?o, "probed_", "") AS ?old) } ;
      INSERT DATA { GRAPH <urn:ex:theirs> { ${says("cafÃ©")} } }`);
    expect((await column(SAID)).includes("retractÃ©")).toBe(Boolean(habits.latin1));

    source.remove("b");
    await source.put("c", [says("new", "É")]);
    await publish();
    expect(await exported()).toEqual(ledgerQuads(dataDir));
    expect(await column(SAID, { defaultGraphs: ["urn:ex:theirs"] })).toEqual(["cafÃ©"]);
  });

  test("a wrong URL is refused, and the right ones leave nothing behind", async () => {
    const check = (urls) =>
      open(scratch(), { store: { ...server.store, ...urls } }).store.check(GRAPH, { write: true, signal });
    for (const key of ["query_url", "update_url"]) {
      await expect(check({ [key]: new URL("/wrong", server.store[key]).href })).rejects.toMatchObject({
        name: "Refusal",
        ...failure("store_refused", new RegExp(key)),
      });
    }
    await check({});
    expect(await setUp().column(`SELECT ?s FROM <${GRAPH}/provenance> { ?s ?p ?o }`)).toEqual([]);
  });

  test("its status shows that it is behind, or was wiped", async () => {
    const { source, store, publish } = setUp();
    const state = async () => (await store.status(signal)).state;
    await source.put("a");
    await publish();
    expect(await state()).toBe("current");
    await source.put("b");
    expect(await state()).toBe("behind");
    await server.wipe();
    expect(await state()).toBe("incomplete");
  });

  // The habits of servers that docs/stores.md lists.

  test(`a triple that two graphs hold is matched ${habits.matches} time(s)`, async () => {
    const { dataDir, source, publish, column } = setUp();
    await source.put("a", [says("both")]);
    await ledgerSource(dataDir, { name: "other", graph: "urn:ex:other" }).put("a", [says("both")]);
    await publish();
    expect(await column(SAID)).toHaveLength(habits.matches);
  });

  test(`strings that differ by an invisible character are ${habits.collates ? "merged, which shows" : "kept apart"}`, async () => {
    const { source, publish, differences } = setUp();
    await source.put("a", [says("twin"), says("\ufefftwin")]);
    await publish();
    expect((await differences()).map(({ kind }) => kind)).toEqual(habits.collates ? ["missing"] : []);
  });

  test(`dot segments and padded numbers are ${habits.rewrites ? "rewritten, which shows" : "kept"}`, async () => {
    const { source, publish, differences } = setUp();
    const objects = ["<s3://lake/a/../b>", typedTerm(" 1", xsd("integer"))];
    await source.put(
      "a",
      objects.map((object) => `<urn:ex:s> <urn:ex:p> ${object}`),
    );
    await publish();
    expect(await differences()).toHaveLength(habits.rewrites ? 4 : habits.virtuoso ? 2 : 0);
    source.remove("a");
    await publish();
    expect(await differences()).toEqual([]);
  });

  test(`another program's 1.50 ${habits.rewrites ? "cannot" : "can"} be cleared`, async () => {
    const { store, source, publish, differences } = setUp();
    await source.put("a");
    await publish();
    await server.update(`INSERT DATA { GRAPH <${GRAPH}> { <urn:ex:s> <urn:ex:p> 1.50 } }`);
    const [leftover] = await differences();
    await store.mend({ resend: false, remove: [leftover.nquad] }, signal);
    expect(await differences()).toEqual(habits.rewrites ? [leftover] : []);
  });

  test("differences are listed, and mended only on request", async () => {
    const { source, store, publish, differences, column } = setUp();
    await source.put("a", [says("kept"), says("lost")]);
    await publish();
    await server.update(`DELETE DATA { GRAPH <${GRAPH}> { ${says("lost")} } } ;
      INSERT DATA { GRAPH <${GRAPH}> { ${says("theirs")}, "05"^^<${xsd("int")}>, 1.5e0, "x"@en-GB }
                    GRAPH <urn:ex:theirs> { ${says("far")} } }`);
    await source.put("b");
    await publish();
    const found = await differences();
    const leftovers = found.filter(({ kind }) => kind === "leftover").map((difference) => difference.nquad);
    expect(found.filter(({ kind }) => kind === "missing")).toEqual([
      { kind: "missing", nquad: nquad(says("lost"), GRAPH) },
    ]);
    expect(leftovers).toHaveLength(4);

    await store.mend({ resend: true, remove: [] }, signal);
    expect(await differences()).toHaveLength(4);
    await store.mend({ resend: false, remove: [...leftovers, nquad(says("kept"), GRAPH)] }, signal);
    expect(await differences()).toEqual([]);
    expect(await column(SAID)).toEqual(["kept", "lost"]);
    expect(await column(SAID, { defaultGraphs: ["urn:ex:theirs"] })).toEqual(["far"]);
  });

  test("a new ledger finds the marker of the one that it replaces, and can drop it", async () => {
    const [lost, fresh] = [setUp(), setUp()];
    await lost.source.put("a", [says("one")]);
    await lost.publish();
    await fresh.source.put("a", [says("one")]);
    await fresh.publish();
    const source = { root: fresh.source.root, graph: GRAPH };
    const others = await fresh.store.otherLedgers(source, signal);
    expect(others).toHaveLength(1);
    expect(await lost.store.otherLedgers(source, signal)).not.toEqual(others);
    expect(await fresh.store.otherLedgers({ ...source, root: "s3://lake/else/" }, signal)).toEqual([]);
    await fresh.store.dropMarker(others[0], signal);
    expect(await fresh.store.otherLedgers(source, signal)).toEqual([]);
    expect(await fresh.column("SELECT ?file { ?file a doc:File }")).toHaveLength(1);
  });

  test("commits wait while the server is down, and are sent when it is back", async () => {
    const { dataDir, source, publish, exported } = setUp();
    await source.put("a", many(3));
    await publish();
    await server.kill();
    await source.put("a", many(2, "new"));
    const impatient = open(dataDir, { store: { ...server.store, max_retries: 0 } });
    await expect(impatient.publish()).rejects.toMatchObject(failure("store_unavailable", /127\.0\.0\.1/));
    await server.restart();
    await publish();
    expect(await exported()).toEqual(ledgerQuads(dataDir));
  });
  return setUp;
}

describe("the embedded store", () => contract(() => ({})));
describeWith(["oxigraph"], "the store on disk", () => {
  const config = { store: { on_disk: true } };
  contract(() => config);
  followerContract((dataDir) => {
    const { store, query } = open(dataDir, config);
    const everything = "SELECT ?s ?p ?o ?g { GRAPH ?g { ?s ?p ?o } }";
    return {
      follower: store.follower,
      async quads() {
        const rows = JSON.parse((await query(everything)).body).results.bindings;
        return rows.map(({ s, p, o, g }) => `${[s, p, o, g].map(termOf).join(" ")} .`).sort();
      },
      wipe: async () => rmSync(join(dataDir, "store"), { recursive: true }),
    };
  });
});
describeWith(["oxigraph"], "an Oxigraph server", () =>
  serverContract(startOxigraph, { matches: 2, rewrites: false }),
);
describeWith(["fuseki-server"], "a Fuseki server", () =>
  serverContract(startFuseki, { matches: 1, rewrites: true }),
);
describeWith(["rdf4j-server"], "an RDF4J server", () =>
  serverContract(startRdf4j, { matches: 2, rewrites: false, latin1: true }),
);
describeWith(["blazegraph-server"], "a Blazegraph server", () =>
  serverContract(startBlazegraph, { matches: 1, rewrites: false, utc: true, collates: true, latin1: true }),
);
describeWith(["virtuoso-t"], "a Virtuoso server", () => {
  const setUp = serverContract(startVirtuoso, { matches: 2, rewrites: false, virtuoso: true });

  test("values that it cannot take are named, and hold up nothing else", async () => {
    const { source, publish, column, differences, warnings } = setUp();
    const types = ["integer", "int", "unsignedByte", "decimal", "double", "float", "boolean", "duration"];
    const refused = [
      ...types.map((type) => typedTerm('a "word"', xsd(type))),
      typedTerm("9223372036854775808", xsd("integer")),
      typedTerm("PT1H", xsd("dayTimeDuration")),
    ];
    const others = ["date", "dateTime", "time", "gYear", "anyURI"];
    const taken = others.map((type) => typedTerm("word", xsd(type)));
    await source.put("a", [
      says("one"),
      ...[...refused, ...taken].map((value) => `<urn:ex:s> <urn:ex:value> ${value}`),
    ]);
    await publish();
    expect(await column(SAID)).toEqual(["one"]);
    expect(warnings).toEqual([expect.stringContaining("lacks at least 10 of")]);
    expect((await differences()).map(({ kind }) => kind)).toEqual(refused.map(() => "missing"));
    source.remove("a");
    await publish();
    expect(await differences()).toEqual([]);
  });

  test("an answer that it cuts at 10,000 rows is an error, and a large fill arrives whole", async () => {
    const { source, publish, column, exported } = setUp();
    await source.put("a", many(30_000));
    await publish();
    expect(await column("SELECT (COUNT(*) AS ?n) { ?s <urn:ex:says> ?o }")).toEqual(["30000"]);
    for (const read of [() => column(SAID), exported])
      await expect(read()).rejects.toMatchObject(failure("store_cut_short", /ResultSetMaxRows/));
    source.remove("a");
    await publish();
    expect(await column(SAID)).toEqual([]);
  });

  test("an ASK is answered as the embedded store answers it", async () => {
    const { dataDir, source, publish, query } = setUp();
    await source.put("a", [says("one")]);
    await publish();
    const embedded = open(dataDir);
    for (const sparql of ["ASK { ?s <urn:ex:says> ?o }", "ASK { ?s <urn:ex:never> ?o }"])
      for (const resultsType of [
        JSON_RESULTS,
        "application/sparql-results+xml",
        "text/csv",
        "text/tab-separated-values",
      ])
        expect(await query(sparql, { resultsType })).toEqual(await embedded.query(sparql, { resultsType }));
  });

  test("a wrong password is denied", async () => {
    const { source, publish } = setUp({ password: "wrong" });
    await source.put("a");
    await expect(publish()).rejects.toMatchObject(failure("store_denied"));
  });
});
