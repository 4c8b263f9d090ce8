// Pairs of names in different files. A gold name counts if the pipeline found a name at exactly its place.
import { chunkAfter, rowsThrough } from "./harness.js";

/** Each article is a file, and a name's identity is its Wikidata id. */
export function articlesOf(sentences) {
  const articles = new Map();
  for (const { doc, text, facts } of sentences) {
    const article = articles.get(doc) ?? articles.set(doc, { text: "", names: [] }).get(doc);
    const shift = article.text.length;
    for (const { start, end, wikidata } of facts.flatMap(({ subject, object }) => [subject, object]))
      if (wikidata) article.names.push({ start: start + shift, end: end + shift, id: wikidata });
    article.text += `${text.trimEnd()} `;
  }
  return [...articles.values()].filter(({ names }) => names.length > 0);
}

/** Each passage is a file. Only some companies have their full name given, and that is their identity. */
export function passagesOf(records) {
  const ends = ({ subject, object }) => [subject, object];
  const fullNames = new Set(
    records.flatMap((record) =>
      ends(record).flatMap(({ start, end, name }) => (record.text.slice(start, end) === name ? [] : name)),
    ),
  );
  const passages = new Map();
  for (const record of records) {
    const names = passages.get(record.text) ?? passages.set(record.text, []).get(record.text);
    for (const { start, end, name } of ends(record))
      if (fullNames.has(name)) names.push({ start, end, id: name });
  }
  return [...passages].flatMap(([text, names]) => (names.length > 0 ? { text, names } : []));
}

/** Each name of each file once, with the node that it became. */
export async function resolvedNames(files) {
  const rows = await rowsThrough(
    [
      chunkAfter("text"),
      { id: "entities", type: "entities", after: ["chunk"], params: { mentions: true, values: false } },
      { id: "relations", type: "relations", after: ["entities"] },
      { id: "resolve", type: "resolve", after: ["relations"] },
    ],
    files.map(({ text }) => text),
    "?mention qm:chunk ?chunk ; qm:start ?start ; qm:end ?end ; qm:entity ?node .",
  );
  return files.flatMap(({ text, names }, file) => {
    const offset = (content, points) =>
      text.indexOf(content) + [...content].slice(0, Number(points)).join("").length;
    const nodes = new Map(
      rows[file].map(({ content, start, end, node }) => [
        `${offset(content, start)} ${offset(content, end)}`,
        node,
      ]),
    );
    const found = names.flatMap(({ start, end, id }) => {
      const [name, node] = [text.slice(start, end).toLowerCase(), nodes.get(`${start} ${end}`)];
      return node ? [[`${id} ${name}`, { file, id, name, node }]] : [];
    });
    return [...new Map(found).values()];
  });
}

export function* pairsSharing(key, names) {
  const groups = new Map();
  for (const name of names) {
    const group = groups.get(name[key]) ?? groups.set(name[key], []).get(name[key]);
    for (const other of group) if (other.file !== name.file) yield [other, name];
    group.push(name);
  }
}

/** In per cent. `unlike` is the precision of only the pairs that are spelled differently. */
export function measurePairs(names) {
  const share = (pairs, key) =>
    (100 * pairs.filter(([a, b]) => a[key] === b[key]).length) / Math.max(1, pairs.length);
  const differing = (pairs) => pairs.filter(([a, b]) => a.name !== b.name);
  const joined = [...pairsSharing("node", names)];
  const missed = differing([...pairsSharing("id", names)]);
  return {
    precision: share(joined, "id"),
    unlike: share(differing(joined), "id"),
    recall: share(missed, "node"),
    missed: missed.length,
  };
}
