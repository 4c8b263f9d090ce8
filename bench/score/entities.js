// Exact span and class, on the fifth of the documents that the model never saw. Each document is a file.
import { SOURCES } from "../../train/names/documents.js";
import { chunkAfter, measure, rowsThrough } from "./harness.js";

/** For each document, the names that the step found in it. */
async function namesIn(documents, params) {
  const rows = await rowsThrough(
    [
      chunkAfter("text"),
      { id: "entities", type: "entities", after: ["chunk"], params: { ...params, mentions: true } },
    ],
    documents.map(({ text }) => text),
    "?mention qm:chunk ?chunk ; qm:start ?start ; qm:end ?end ; qm:entity/a ?class .",
  );
  return documents.map(({ text }, index) => {
    // The graph counts code points in the chunk, and the gold data UTF-16 units in the document.
    const offset = (content, points) => {
      if (!text.includes(content)) throw new Error(`a chunk is not in its text: ${JSON.stringify(content)}`);
      return text.indexOf(content) + [...content].slice(0, Number(points)).join("").length;
    };
    return rows[index]
      .filter((row) => /^https:\/\/schema.org\/(?:Person|Organization|Place)$/.test(row.class))
      .map((row) => ({
        start: offset(row.content, row.start),
        end: offset(row.content, row.end),
        kind: row.class.split("/").at(-1),
      }));
  });
}

const heldOut = (data, source) => SOURCES[source](data).filter(({ part }) => part === "test");

export async function scoreEntities(data, source, params) {
  const documents = heldOut(data, source);
  const found = await namesIn(documents, params);
  const keys = (names) =>
    new Set(
      names.filter(({ kind }) => kind !== "Other").map(({ start, end, kind }) => `${start} ${end} ${kind}`),
    );
  return measure(documents.map(({ names }, index) => ({ found: keys(found[index]), right: keys(names) })));
}

/** In per cent, the companies of CORE's passages that have a mention of an Organization within their name or around it. */
export async function scoreCompanies(data, params) {
  const documents = heldOut(data, "core").filter(({ names }) => names.length > 0);
  const found = await namesIn(documents, params);
  const isCompany = ({ kind }) => kind === "Organization";
  const linked = documents.flatMap(({ names }, index) =>
    names
      .filter(isCompany)
      .map(({ start, end }) =>
        found[index].some((one) => isCompany(one) && one.start < end && start < one.end),
      ),
  );
  return (100 * linked.filter(Boolean).length) / linked.length;
}
