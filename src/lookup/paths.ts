// The paths between two entities. Links are read outwards from both, and the paths are found among those in memory.
import type { PathOptions, Paths } from "../workspace/lookup-api.js";
import { loadFacts } from "./facts.js";
import { findEntity } from "./find.js";
import { bestFirst, type Link, linkKey, loadLinks } from "./links.js";
import { checkRange, compare, distinct, groupBy, inTurn, iriTerm, type Select } from "./select.js";
import { loadThings } from "./things.js";

const MAX_PATHS = 50;
const MAX_LENGTH = 6;
/** The links that are followed from one node in each direction, and the nodes that are followed at one distance. */
const MAX_LINKS = 500;
const MAX_NODES = 200;
const MAX_FACTS_A_STEP = 3;
/** Bounds the walk through a dense graph that has few paths. */
const MAX_MOVES = 500_000;
/** Two things are not related by coming from one file. */
const TO_A_NODE = `isIRI(?far) && !(STRSTARTS(STR(?far), "urn:sha256:") && !CONTAINS(STR(?far), "#"))`;

/** What has been read outwards from one end. */
interface Side {
  seen: Set<string>;
  frontier: string[];
  depth: number;
  /** The depth up to which no link was left out. */
  complete: number;
}

/** For each node, its links by their other end. */
type Network = Map<string, Map<string, Link[]>>;

export async function findPaths(
  select: Select,
  from: string,
  to: string,
  { limit = 5, max_length = 4, include_ended: includeEnded = false }: PathOptions,
): Promise<Paths> {
  checkRange("The limit of paths", limit, MAX_PATHS);
  checkRange("The length of a path", max_length, MAX_LENGTH);
  const [start, goal] = [await findEntity(select, from), await findEntity(select, to)];
  const network: Network = new Map();

  async function read(nodes: string[], filter: string): Promise<Link[][]> {
    const reaches = nodes.flatMap((node) =>
      [false, true].map((incoming) => ({ near: [node], incoming, includeEnded, filter })),
    );
    const lists = await loadLinks(select, reaches, MAX_LINKS + 1);
    for (const link of lists.flat()) add(network, link);
    return lists;
  }

  async function widen(side: Side): Promise<void> {
    const lists = await read(side.frontier.slice(0, MAX_NODES), TO_A_NODE);
    const cut = side.frontier.length > MAX_NODES || lists.some(({ length }) => length > MAX_LINKS);
    side.frontier = distinct(inTurn(lists).map(({ far }) => far.value)).filter(
      (node) => !side.seen.has(node),
    );
    for (const node of side.frontier) side.seen.add(node);
    if (side.complete === side.depth && !cut) side.complete++;
    side.depth++;
  }

  const sideOf = (iris: string[]): Side => ({ seen: new Set(iris), frontier: iris, depth: 0, complete: 0 });
  const [a, b] = [sideOf(start.iris), sideOf(goal.iris)];
  const same = start.iri === goal.iri || start.iris.includes(goal.iri);
  const routes = same ? [[start.iri]] : [];
  let truncated = false;
  for (let length = 1; !same && length <= max_length && routes.length < limit; length++) {
    while (a.complete + b.complete < length) {
      // A side that has met a hub gives way to the other, which may reach that hub by a narrow road.
      const whole = [a, b].filter(({ complete, depth }) => complete === depth);
      if (whole.length === 0 && a.depth + b.depth >= length) break;
      await widen(
        (whole.length > 0 ? whole : [a, b]).sort((x, y) => x.frontier.length - y.frontier.length)[0]!,
      );
    }
    const complete = a.complete + b.complete >= length;
    // Even two hubs are found to be neighbours.
    if (length === 1 && !complete) await read(start.iris, `?far IN (${goal.iris.map(iriTerm).join(", ")})`);
    const walked = walk(network, start.iris, goal.iris, length, limit - routes.length);
    routes.push(...walked.routes);
    truncated ||= walked.cut || !complete;
  }

  const linksOf = (route: string[]) =>
    route
      .slice(1)
      .flatMap((node, at) => network.get(route[at]!)!.get(node)!.sort(bestFirst).slice(0, MAX_FACTS_A_STEP));
  const links = [...groupBy(routes.flatMap(linksOf), linkKey).values()].map(([link]) => link!);
  const facts = new Map(
    (await loadFacts(select, links)).map((fact, index) => [linkKey(links[index]!), fact]),
  );
  const thing = await loadThings(select, [start.iri, goal.iri, ...routes.flat()]);
  const paths = routes.map((route) => ({
    nodes: route.map(thing),
    facts: linksOf(route).map((link) => facts.get(linkKey(link))!),
  }));
  return { from: thing(start.iri), to: thing(goal.iri), paths, truncated };
}

function add(network: Network, link: Link): void {
  const ends = [link.near, link.far.value];
  for (const [here, there] of [ends, ends.toReversed()] as [string, string][]) {
    const around = network.get(here) ?? new Map<string, Link[]>();
    const links = around.get(there) ?? [];
    if (!links.some((known) => linkKey(known) === linkKey(link))) links.push(link);
    network.set(here, around.set(there, links));
  }
}

/** The first routes of exactly this length that pass no node twice, in the order of their IRIs. */
function walk(network: Network, starts: string[], goals: string[], length: number, limit: number) {
  const around = (node: string) => [...(network.get(node)?.keys() ?? [])];
  const distance = new Map(goals.map((goal) => [goal, 0]));
  for (const [node, steps] of distance) {
    for (const next of around(node)) {
      if (!distance.has(next) && !starts.includes(next)) distance.set(next, steps + 1);
    }
  }
  const routes: string[][] = [];
  let moves = 0;
  function extend(route: string[]): void {
    const left = length - route.length;
    const all = around(route.at(-1)!);
    moves += all.length;
    const onward = all.filter((next) => {
      const steps = distance.get(next) ?? Infinity;
      return steps <= left && (steps > 0 || left === 0) && !route.includes(next);
    });
    for (const next of onward.sort(compare)) {
      if (routes.length === limit || moves > MAX_MOVES) return;
      if (left === 0) routes.push([...route, next]);
      else extend([...route, next]);
    }
  }
  for (const start of starts) extend([start]);
  return { routes, cut: moves > MAX_MOVES };
}
