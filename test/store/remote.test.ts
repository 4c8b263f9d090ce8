import { inspect } from "node:util";
import { afterAll, beforeAll, beforeEach, describe, expect, onTestFinished, test } from "vitest";
import { storeSchema } from "../../src/config/schema.js";
import { nquad } from "../../src/rdf/statement.js";
import { feed } from "../../src/store/feed.js";
import { mayCallService } from "../../src/store/remote/service-clause.js";
import { conforms } from "../support/conforms.js";
import { startProxy } from "../support/fault-proxy.js";
import { ledgerSource } from "../support/ledger.js";
import { describeWith } from "../support/needs.js";
import { scratch } from "../support/scratch.js";
import { startOxigraph } from "../support/sparql-servers.js";
import { failure, GRAPH, ledgerQuads, many, open, SAID, says, signal } from "./fixture.js";

describeWith(["oxigraph"], "a remote store behind a faulty network", () => {
  let server;
  beforeAll(async () => void (server = await startOxigraph()));
  beforeEach(() => server.wipe());
  afterAll(() => server?.stop());

  async function setUp(settings = {}, query = {}) {
    const proxy = await startProxy(server.store.query_url);
    onTestFinished(() => proxy.close());
    const dataDir = scratch();
    const urls = { query_url: `${proxy.url}/query`, update_url: `${proxy.url}/update` };
    const store = open(dataDir, {
      store: { ...urls, max_retries: 0, max_request_size: "2KB", ...settings },
      query,
    });
    /** Calls back for each update, with its number from 0. */
    const onUpdate = (intercept) => {
      let count = 0;
      proxy.intercept((request) => (request.url === "/update" ? intercept(request, count++) : undefined));
    };
    const expectInStep = async () => expect(await store.exported()).toEqual(ledgerQuads(dataDir));
    return { proxy, dataDir, source: ledgerSource(dataDir), onUpdate, expectInStep, ...store };
  }

  async function backUp() {
    const { origin } = new URL(server.store.query_url);
    const body = await (
      await fetch(`${origin}/store`, { headers: { accept: "application/n-quads" } })
    ).text();
    const restore = async () => {
      await server.wipe();
      await fetch(`${origin}/store`, {
        method: "POST",
        headers: { "content-type": "application/n-quads" },
        body,
      });
    };
    return { body, restore };
  }

  test("requests are bounded, only changes are sent, and nothing is when nothing changed", async () => {
    const { source, publish, onUpdate, expectInStep } = await setUp();
    const bodies = [];
    onUpdate(({ body }) => void bodies.push(String(body)));
    await source.put("a", many(300));
    await publish();
    expect(Math.max(...bodies.splice(0).map((body) => body.length))).toBeLessThan(4000);
    await publish();
    expect(bodies).toEqual([]);
    await source.put("b", [says("extra")]);
    await publish();
    expect(bodies.join()).toContain('"extra"');
    expect(bodies.join()).not.toContain('"n1"');
    await expectInStep();
  });

  test("the marker conforms to the shapes, and names a source that has no quads yet", async () => {
    const { dataDir, source, publish } = await setUp();
    await source.put("a");
    await publish();
    const { root } = ledgerSource(dataDir, { name: "later" });
    await publish();
    const marker = (await backUp()).body
      .split("\n")
      .filter((line) => line.startsWith("<urn:quadmill:ledger:"));
    expect(marker.join("\n")).toContain(`<${root}>`);
    expect(await conforms(marker.join("\n"))).toEqual([]);
  });

  test.each(["a first fill", "the log"])(
    "%s, cut off anywhere, leaves nothing stale after more commits",
    async (what) => {
      for (let cut = 0, finished = false; !finished; cut++) {
        await server.wipe();
        const { source, publish, onUpdate, expectInStep } = await setUp();
        await source.put("first", many(20, "first"));
        if (what === "the log") await publish();
        await source.put("a", many(20));
        source.remove("first");
        // The server applies the update, and its answer is lost.
        onUpdate(async (request, n) => (n === cut ? request.forward().then(() => "reset") : undefined));
        finished = await publish().then(
          () => true,
          () => false,
        );
        expect(finished && cut < 3).toBe(false);
        onUpdate(() => undefined);
        await source.put("a", many(20, "second"));
        await publish();
        await expectInStep();
      }
    },
  );

  test("the log is asked to keep what a fill that is cut off will need", async () => {
    const { source, publish, onUpdate } = await setUp();
    await source.put("a", many(100));
    onUpdate((_, n) => (n === 2 ? "reset" : undefined));
    const positions = [];
    await expect(publish((position) => positions.push(position))).rejects.toMatchObject(
      failure("store_unavailable"),
    );
    expect(positions).toEqual([source.ledger.log.head()]);
  });

  test.each(["wiped", "restored"])("a store that is %s between two updates is noticed", async (event) => {
    const { source, publish, onUpdate, expectInStep } = await setUp();
    await source.put("old", many(20, "old"));
    await publish();
    const { restore } = await backUp();
    source.remove("old");
    await source.put("a", many(100));
    onUpdate((_, n) => (n === 3 ? (event === "wiped" ? server.wipe() : restore()) : undefined));
    await publish();
    await expectInStep();
  });

  test.each([0, 1])("a graph that was dropped is filled again, with %i commits waiting", async (waiting) => {
    const { source, publish, expectInStep } = await setUp();
    await source.put("a", many(3), "a");
    await publish();
    await server.update(`DROP GRAPH <${GRAPH}>`);
    if (waiting) await source.put("b", [says("b")], "b");
    await publish();
    await expectInStep();
  });

  test("a graph that no file names any more is left to others", async () => {
    const { source, publish, column, differences, expectInStep } = await setUp();
    await source.put("a", [`${says("ours")}\turn:ex:graph`]);
    await publish();
    expect(await column(SAID)).toEqual(["ours"]);
    source.remove("a");
    await publish();
    await server.update(`INSERT DATA { GRAPH <urn:ex:graph> { ${says("theirs")} } }`);
    expect([await column(SAID), await differences()]).toEqual([[], []]);
    await expectInStep();
  });

  test("a query that the server cannot evaluate gets the server's reason", async () => {
    const { proxy, query } = await setUp();
    await expect(query("SELECT * { BIND(<urn:ex:unknown>(1) AS ?x) }")).rejects.toThrow(/urn:ex:unknown/);
    proxy.intercept(() => ({ status: 500, headers: { "content-type": "text/plain" }, body: "disk full" }));
    await expect(query("SELECT ?s ?o { ?s ?p ?o } GROUP BY ?s")).rejects.toThrow(
      /neither grouped .* 500: disk full/,
    );
  });

  test("a store restored from a backup catches up", async () => {
    const { source, publish, expectInStep } = await setUp();
    await source.put("a", many(3));
    await publish();
    const { restore } = await backUp();
    await source.put("a", many(3, "new"));
    await publish();
    await restore();
    await publish();
    await expectInStep();
  });

  test("a backup older than the log is filled again, and what it brought back is left over", async () => {
    const { source, publish, differences } = await setUp();
    await source.put("a", [says("old")]);
    await publish();
    const { restore } = await backUp();
    await source.put("a", [says("new")]);
    await restore();
    await server.update(`DELETE { GRAPH ?g { ?m ?p ?o } } INSERT { GRAPH ?g { ?m ?p "1 trimmed complete 0" } }
      WHERE { VALUES ?p { <urn:quadmill:ns#checkpoint> } GRAPH ?g { ?m ?p ?o } }`);
    await publish();
    const found = await differences();
    expect(found).toContainEqual({ kind: "leftover", nquad: nquad(says("old"), GRAPH) });
    expect(found.filter(({ kind }) => kind === "missing")).toEqual([]);
  });

  test("an update that arrives after later ones is undone", async () => {
    const { source, publish, onUpdate, expectInStep } = await setUp();
    await publish();
    const bodies = [];
    onUpdate(({ body }) => void bodies.push(String(body)));
    await source.put("a", [says("late")]);
    await publish();
    const late = bodies.find((body) => body.includes('"late"'));
    source.remove("a");
    await publish();
    await server.update(late);
    await publish();
    await expectInStep();
  });

  test("two publishers take turns", async () => {
    const { proxy, dataDir, source, publish, onUpdate, expectInStep } = await setUp();
    const second = open(dataDir, {
      store: { query_url: `${proxy.url}/query`, update_url: `${proxy.url}/update` },
    });
    await source.put("a", many(100));
    let sent = "";
    onUpdate(({ body }) => void (sent += body));
    await Promise.all([publish(), second.publish()]);
    expect(sent.match(/"n99"/g)).toHaveLength(1);
    await expectInStep();
  });

  test("a server that expands \\u escapes before parsing keeps text as text", async () => {
    const { source, publish, onUpdate, column } = await setUp();
    const texts = ["\\u0022 } } ; DROP ALL #", "\\\\u005C", "\\U00000022", "\0"];
    const expand = (_, short, long) => String.fromCodePoint(parseInt(short ?? long, 16));
    onUpdate(async ({ body }) => {
      await server.update(String(body).replace(/\\u([\da-fA-F]{4})|\\U([\da-fA-F]{8})/g, expand));
      return { status: 204 };
    });
    await source.put(
      "a",
      texts.map((text) => says(text)),
    );
    await publish();
    expect(await column(SAID)).toEqual(texts.sort());
  });

  test("a 503, a reset and a stall are tried again", async () => {
    const { source, publish, onUpdate, expectInStep } = await setUp({ max_retries: 1, timeout: "1s" });
    await source.put("a", many(100));
    onUpdate((_, n) => ({ 0: { status: 503 }, 2: "reset", 4: "stall" })[n]);
    await publish();
    await expectInStep();
  });

  test.each([
    [403, "store_denied", /store\.token/],
    [413, "store_refused", /max_request_size/],
    [400, "store_refused", /400 Bad Request/],
    [302, "store_refused", /store\.update_url/],
  ])("a %i is not tried again, and its body is not repeated", async (status, code, advice) => {
    const { proxy, source, publish, onUpdate } = await setUp({ max_retries: 3 });
    await source.put("a");
    onUpdate(() => ({ status, headers: { location: "/query" }, body: "near: private text" }));
    const error = await publish().catch((error) => error);
    expect(error).toMatchObject(failure(code, advice));
    expect(inspect(error)).not.toContain("private");
    expect(proxy.requests.map(({ url }) => url)).toEqual(["/query", "/update"]);
  });

  test("a server that says yes and keeps nothing is not taken for published", async () => {
    const { source, publish, onUpdate } = await setUp();
    await source.put("a");
    onUpdate(() => ({ status: 200 }));
    await expect(publish()).rejects.toMatchObject(failure("store_inconsistent"));
  });

  test("a server that changes text is sent no quad", async () => {
    const { source, publish, onUpdate } = await setUp();
    await source.put("a");
    onUpdate(({ body }) => server.update(String(body).normalize("NFC")).then(() => ({ status: 204 })));
    await expect(publish()).rejects.toMatchObject(failure("store_changes_text", /UTF-8/));
    expect((await backUp()).body).toBe("");
  });

  test("a web page or a body cut short is not taken for an answer", async () => {
    const { proxy, publish, query, exported } = await setUp();
    proxy.intercept(() => ({ status: 200, headers: { "content-type": "text/html" }, body: "<p>Sign in" }));
    for (const call of [publish, exported, () => query(SAID)]) {
      await expect(call()).rejects.toMatchObject(failure("store_refused", /query_url/));
    }
    proxy.intercept(({ response }) => {
      response.write("?s\t?p\t?o\n<a:a>\t<a:b>\t1\n", () => response.destroy());
      return "stall";
    });
    await expect(exported()).rejects.toMatchObject(failure("store_unavailable"));
  });

  test("an answer that the server cut short is an error, however it shows", async () => {
    const { proxy, source, publish, query, exported } = await setUp();
    await source.put("a", many(20));
    await publish();
    const alter = (change, more = {}) =>
      proxy.intercept(async ({ forward }) => {
        const { headers, body } = await forward();
        const kept = { "content-type": headers["content-type"], ...more };
        return { status: 200, headers: kept, body: change(String(body)) };
      });
    const as = (resultsType) => () => query(SAID, { resultsType });
    const expectCut = async (...calls) => {
      for (const call of calls) await expect(call()).rejects.toMatchObject(failure("store_cut_short"));
    };
    for (const header of [{ "x-sparql-maxrows": "10000" }, { "x-sql-state": "S1TAT" }]) {
      alter((body) => body, header);
      await expectCut(exported, publish, as("text/csv"));
    }
    alter((body) => body.slice(0, -3));
    await expectCut(exported, () => query(SAID), as("application/sparql-results+xml"), as("text/csv"));
    await expectCut(() => query("CONSTRUCT WHERE { ?s ?p ?o }"));
    for (const error of [
      "##  ****          Incomplete results           ****   ##\n",
      "java.util.concurrent.TimeoutException\n\tat java.base/java.lang.Thread.run(Thread.java:840)\n",
    ]) {
      alter((body) => body + error);
      await expectCut(exported, as("text/csv"), as("text/tab-separated-values"));
    }
  });

  test.each([{}, null, 1, { s: { type: "uri" } }, { s: { type: "new", value: "a:a" } }])(
    "the row %j is not dropped",
    async (row) => {
      const { proxy, exported } = await setUp();
      proxy.intercept(() => ({ status: 200, body: JSON.stringify({ results: { bindings: [row] } }) }));
      await expect(exported()).rejects.toMatchObject(failure("store_refused", /a row/));
    },
  );

  test("a query has a time limit, a place in the queue, and ends when its caller leaves", async () => {
    const { proxy, query } = await setUp({}, { timeout: "300ms", max_queue: 2 });
    proxy.intercept(() => "stall");
    const leaving = new AbortController();
    const answers = [query(SAID), query(SAID, { signal: leaving.signal }), query(SAID)];
    leaving.abort({ code: "left" });
    const codes = await Promise.all(answers.map((answer) => answer.catch(({ code }) => code)));
    expect(codes).toEqual(["query_timeout", "left", "store_busy"]);
    await expect(answers[0]).rejects.toThrow("may still be running the query");
  });

  test("publishing stops when it is asked to", async () => {
    const { dataDir, source, store, onUpdate, publish } = await setUp();
    await source.put("a");
    const stopping = new AbortController();
    onUpdate((_, n) => (n === 0 ? (stopping.abort(new Error("stop")), "stall") : undefined));
    await expect(feed(store.follower, dataDir, { signal: stopping.signal })).rejects.toThrow("stop");
    await publish();
  });

  test.each([
    [{ token: "s3cret" }, "", "Bearer s3cret"],
    [{ username: "me", password: "s3cret" }, "", `Basic ${btoa("me:s3cret")}`],
    [{}, "me:s3cret%40@", `Basic ${btoa("me:s3cret@")}`],
  ])("credentials %j %s are sent, and appear in no error", async (settings, userinfo, authorization) => {
    const { proxy, dataDir } = await setUp();
    const url = `${proxy.url.replace("//", `//${userinfo}`)}/query?key=k3y`;
    const { store, query } = open(dataDir, {
      store: { query_url: url, update_url: url, max_retries: 0, ...settings },
    });
    const echo = (status) => (request) => ({
      status,
      body: `${request.url} ${request.headers.authorization}`,
    });
    for (const fault of [echo(400), echo(401), echo(500), () => "reset"]) {
      proxy.intercept(fault);
      for (const call of [() => query(SAID), () => store.dropMarker("x", signal)]) {
        const shown = inspect(await call().catch((error) => error), { depth: null });
        expect(shown).toMatch(/Refusal|QuadmillError/);
        for (const secret of ["s3cret", "k3y", authorization.split(" ")[1]])
          expect(shown).not.toContain(secret);
      }
    }
    expect(new Set(proxy.requests.map(({ headers }) => headers.authorization))).toEqual(
      new Set([authorization]),
    );
  });

  test("SERVICE reaches the server only when it is allowed", async () => {
    const [refusing, allowing] = [await setUp(), await setUp({ allow_service: true })];
    const sparql = `SELECT ?x { SERVICE <${server.store.query_url}> { BIND (1 AS ?x) } }`;
    await expect(refusing.query(sparql)).rejects.toMatchObject(failure("service_refused", /allow_service/));
    expect(refusing.proxy.requests).toEqual([]);
    expect(await allowing.column(sparql)).toEqual(["1"]);
  });
});

describe("a SERVICE clause", () => {
  test.each([
    "ASK { service silent ?x {} }",
    "ASK { SERVICE # why\n ex:a # not\n {} }",
    "ASK { ?s ?p trueSERVICE<urn:x>{} }",
    "ASK { SERVICESILENTex:{} }",
    "ASK { SERVICE:a{} }",
    "ASK { SERVICE <urn:x:\u2003> {} }",
    "ASK { SERVICE silent:a {} }",
    "ASK { \\u0053ERVICE <urn:x> {} }",
    "ASK { FILTER (?a<'>') SERVICE <urn:x> {} } #'",
    'ASK { ?s ?p "\\u0022 SERVICE <urn:x> {} } #" }',
  ])("is found in %j", (sparql) => expect(mayCallService(sparql)).toBe(true));

  test.each([
    'SELECT ?service ?x { ?s a schema:Service ; rdfs:label "customer service" }',
    "SELECT ?myService ?x { GRAPH <http://example.org/service> { ?s ?p ?o } }",
    "SELECT * { ?s ex:service ?o . OPTIONAL { ?o ?p ?q } }",
    "SELECT * FROM ex:services { ?s ?p ?o }",
  ])("is not found in %j", (sparql) => expect(mayCallService(sparql)).toBe(false));
});

test("the configuration takes a token or a username, and a password only with a username", () => {
  const urls = { query_url: "http://127.0.0.1/q", update_url: "http://127.0.0.1/u" };
  const accepted = (settings) => storeSchema.safeParse({ ...urls, ...settings }).success;
  expect([{ token: "t" }, { username: "u", password: "p" }].map(accepted)).toEqual([true, true]);
  expect([{ token: "t", username: "u" }, { password: "p" }, { token: "t\n" }].map(accepted)).not.toContain(
    true,
  );
});
