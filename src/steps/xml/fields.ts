// The values that a record gives a mapping's variables. A variable names an element or an attribute by its path.
import { indexesOf } from "../structured/mapping/variables.js";
import type { Problem } from "../structured/omissions.js";
import { withoutPrefixes, type XmlNode } from "./records.js";

/** Children that repeat apart from each other multiply. */
const MAX_COMBINATIONS = 100_000;
/** No variable's name spells out a longer path. */
const MAX_PATH_STEPS = 12;
const MAX_SHAPES = 1000;

type Combination = Record<string, string>;

export class BadRecord extends Error {
  constructor(readonly problem: Problem) {
    super(problem.message);
  }
}

const below = (path: string, { name }: XmlNode) => (path ? `${path}/${name}` : name);

function addPaths(node: XmlNode, path: string, paths: Set<string>, steps = 1): Set<string> {
  for (const child of node.children) {
    paths.add(below(path, child));
    if (steps < MAX_PATH_STEPS) addPaths(child, below(path, child), paths, steps + 1);
  }
  return paths;
}

export class Fields {
  /** The variables that some record has had. */
  readonly seen = new Set<string>();
  /** Most records of a file have the same paths. */
  readonly #byShape = new Map<string, Map<string, string>>();

  constructor(
    private readonly variables: string[],
    private readonly nulls: string[],
  ) {}

  /** The path of each variable in this record. "" is the record itself. */
  pathsIn(record: XmlNode): Map<string, string> {
    const paths = [...addPaths(record, "", new Set())];
    const shape = `${record.name} ${paths.join(" ")}`;
    let found = this.#byShape.get(shape);
    if (found) return found;
    found = new Map();
    for (const name of this.variables) {
      const spellings = [
        paths,
        paths.map(withoutPrefixes),
        [...paths.map(() => ""), withoutPrefixes(record.name)],
      ];
      const [index, other] =
        spellings.map((titles) => indexesOf(name, titles)).find((each) => each.length > 0) ?? [];
      if (other !== undefined) {
        const message = `?${name} could be more than one element or attribute. Give its prefix and its exact case, with a further _ before an attribute.`;
        throw new BadRecord({ code: "ambiguous_field", message });
      }
      if (index === undefined) continue;
      found.set(name, paths[index] ?? "");
      this.seen.add(name);
    }
    if (this.#byShape.size < MAX_SHAPES) this.#byShape.set(shape, found);
    return found;
  }

  /** One for each repeat of an element that has a variable in it. What is inside one repeat stays together. */
  combinations(node: XmlNode, paths: [name: string, path: string][], path = ""): Combination[] {
    const text = node.text.trim();
    const own = paths.flatMap(([name, at]) =>
      at === path ? [[name, this.nulls.includes(text) ? "" : text]] : [],
    );
    let all = [Object.fromEntries(own) as Combination];
    const byName = new Map<string, Combination[]>();
    for (const child of node.children) {
      const start = below(path, child);
      const inside = paths.filter(([, at]) => at === start || at.startsWith(`${start}/`));
      if (inside.length === 0) continue;
      if (!byName.has(child.name)) byName.set(child.name, []);
      for (const each of this.combinations(child, inside, start)) byName.get(child.name)!.push(each);
    }
    for (const repeats of byName.values()) {
      if (all.length * repeats.length > MAX_COMBINATIONS) {
        const message = `its repeated elements make more than ${MAX_COMBINATIONS} combinations. Give each of them a CONSTRUCT of its own, or make one of them the record.`;
        throw new BadRecord({ code: "over_limit", message });
      }
      all = all.flatMap((earlier) => repeats.map((repeat) => ({ ...earlier, ...repeat })));
    }
    return all;
  }
}
