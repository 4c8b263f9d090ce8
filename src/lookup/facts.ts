// Gives facts their names, their details and their citations.
import { createHash } from "node:crypto";
import { doc, qm, schema, xsd } from "../rdf/vocabulary.js";
import type { Citation, Fact, LiteralValue } from "../workspace/lookup-api.js";
import type { Link } from "./links.js";
import {
  compare,
  distinct,
  groupBy,
  inTurn,
  iriTerm,
  isNode,
  type Select,
  selectEach,
  type Term,
} from "./select.js";
import { clipped, loadProperties, loadThings } from "./things.js";

const MAX_CITATIONS = 3;
/** For each fact, of those that end it and of those that do not. */
const MAX_STATEMENTS = 10;

export async function loadFacts(select: Select, links: Link[]): Promise<Fact[]> {
  const nodes = links.flatMap(({ near, far }) => (far.type === "uri" ? [near, far.value] : [near]));
  const thing = await loadThings(select, nodes);
  const cited = await loadCitations(select, links);
  return links.map((link) => {
    const { near, far, property, incoming, statements, ended } = link;
    const telling = tellingOf(cited.get(link) ?? [], ended);
    const all = <Key extends keyof Citation>(key: Key) => distinct(telling.flatMap((one) => one[key] ?? []));
    const some = (list: string[]) => (list.length > 0 ? list : undefined);
    return withoutGaps({
      subject: thing(incoming ? far.value : near),
      property,
      object: incoming ? thing(near) : far.type === "uri" ? thing(far.value) : literalOf(far),
      roles: some(all("role")),
      verbs: some(all("verb")),
      start: all("start").sort(compare)[0],
      end: all("end").sort(compare).at(-1),
      confidence: all("confidence").sort((a, b) => b - a)[0],
      ended: ended || undefined,
      statements,
      citations: inTurn(groupBy(telling, ({ role, verb }) => `${role} ${verb}`).values()).slice(
        0,
        MAX_CITATIONS,
      ),
    });
  });
}

/** The statements that describe the fact as it stands. If it ended and began again, those of the new start. */
function tellingOf(citations: Citation[], ended: boolean): Citation[] {
  const endings = citations.filter((citation) => citation.ended);
  const others = citations.filter((citation) => !citation.ended);
  if (ended) return [...endings, ...others];
  return others.filter(({ start = "" }) => endings.every(({ end = "" }) => start >= end));
}

function literalOf({ value, datatype, "xml:lang": language }: Term): LiteralValue {
  const plain = language !== undefined || datatype === xsd("string");
  return withoutGaps({ value: clipped(value), datatype: plain ? undefined : datatype, language });
}

export const withoutGaps = <T extends object>(fields: T): T =>
  Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined)) as T;

function statementsOf({ near, far, property, incoming }: Link): string {
  const rest = `rdf:predicate ${iriTerm(property)} ; qm:chunk ?chunk`;
  if (far.type === "uri") {
    const [toNear, toFar] = incoming ? ["rdf:object", "rdf:subject"] : ["rdf:subject", "rdf:object"];
    return `?statement ${toFar} ${iriTerm(far.value)} ; ${toNear} ${iriTerm(near)} ; ${rest} .`;
  }
  // By its hash, so that a document's text is never part of a query.
  const hash = createHash("sha256").update(far.value).digest("hex");
  return `?statement rdf:subject ${iriTerm(near)} ; ${rest} ; rdf:object ?o FILTER (SHA256(STR(?o)) = "${hash}")`;
}

/** The surest first. */
async function loadCitations(select: Select, links: Link[]): Promise<Map<Link, Citation[]>> {
  const wanted = links
    .filter(({ statements }) => statements > 0)
    .flatMap((link) => [false, true].map((ending) => ({ link, ending })));
  const found = await selectEach<(typeof wanted)[number], "statement" | "chunk">(
    select,
    wanted,
    // The latest dates decide whether a fact holds, so they must be among those that are read.
    ({ link, ending }, tag) => `SELECT DISTINCT ${tag} ?statement ?chunk { ${statementsOf(link)}
      OPTIONAL { ?statement schema:${ending ? "endDate" : "startDate"} ?date }
      OPTIONAL { ?statement schema:roleName ?role } OPTIONAL { ?statement qm:confidence ?confidence }
      FILTER ${ending ? "" : "NOT"} EXISTS { ?statement qm:ended true }
    } ORDER BY DESC(COALESCE(STR(?date), "")) DESC(BOUND(?role)) DESC(?confidence) ?statement LIMIT ${MAX_STATEMENTS}`,
  );
  const rows = found
    .flatMap((own, index) => own.map((row) => ({ ...wanted[index]!, ...row })))
    .filter(({ statement, chunk }) => isNode(statement) && isNode(chunk))
    .sort((a, b) => compare(a.statement.value, b.statement.value));

  const of = await loadProperties(
    select,
    rows.flatMap(({ statement, chunk }) => [statement.value, chunk.value]),
    [
      ...["evidence", "verb", "confidence", "page"].map(qm),
      ...["roleName", "startDate", "endDate"].map(schema),
      doc("isChunkOf"),
    ],
  );
  const fileOf = (chunk: string) => of(chunk, doc("isChunkOf"))[0] ?? chunk.split("#")[0]!;
  const files = rows.map(({ chunk }) => fileOf(chunk.value));
  const ofFile = await loadProperties(select, files, [doc("name")]);
  const numberOf = ([text]: string[]) => (Number.isFinite(Number(text)) ? Number(text) : undefined);

  const cited = new Map(links.map((link) => [link, [] as Citation[]]));
  for (const { link, ending, statement, chunk } of rows) {
    const said = (property: string) => of(statement.value, property).map(clipped);
    const file = fileOf(chunk.value);
    cited.get(link)!.push(
      withoutGaps({
        name: ofFile(file, doc("name"))[0] ?? file,
        file,
        chunk: chunk.value,
        page: numberOf(of(chunk.value, qm("page"))),
        evidence: said(qm("evidence"))[0] ?? "",
        role: said(schema("roleName"))[0],
        verb: said(qm("verb"))[0],
        start: said(schema("startDate"))[0],
        end: said(schema("endDate"))[0],
        confidence: numberOf(said(qm("confidence"))),
        ended: ending || undefined,
      }),
    );
  }
  // A statement with no confidence came from a pattern, which is sure.
  for (const own of cited.values()) own.sort((a, b) => (b.confidence ?? 1) - (a.confidence ?? 1));
  return cited;
}
