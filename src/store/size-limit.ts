// Oxigraph has WebAssembly's 4 GB of memory. A quad takes about 350 bytes, and more if it has a long literal.
import { QuadmillError } from "../errors.js";

export interface GraphSize {
  quads: number;
  /** The length of the quads as N-Quads. */
  chars: number;
}

export const EMBEDDED_LIMIT: GraphSize = { quads: 8_000_000, chars: 2_000_000_000 };
const WARN_FROM = 0.8;

const ADVICE =
  "Ingestion and export go on. To lift the limit, set `store: { on_disk: true }` in the configuration, " +
  "or store.query_url and store.update_url for a SPARQL server, and run `quadmill ingest` once.";

/** The share of the limit that is used: 1 at the limit. */
export const fullness = (size: GraphSize, limit: GraphSize): number =>
  Math.max(size.quads / limit.quads, size.chars / limit.chars);

const describe = ({ quads, chars }: GraphSize) =>
  `${quads.toLocaleString("en")} quads and ${chars.toLocaleString("en")} characters`;

/** What to tell the user of a graph that is near the embedded store's limit, or over it. */
export function sizeWarning(size: GraphSize, limit: GraphSize = EMBEDDED_LIMIT): string | undefined {
  const share = fullness(size, limit);
  if (share < WARN_FROM) return undefined;
  const state =
    share > 1
      ? `is over the embedded store's limit (${describe(limit)}), so queries are refused`
      : `is at ${Math.floor(share * 100)}% of the embedded store's limit (${describe(limit)}), ` +
        "past which queries are refused";
  return `The graph, with ${describe(size)}, ${state}. ${ADVICE}`;
}

export const partTooLarge = (limit: GraphSize): QuadmillError =>
  storeTooLarge(
    `What this query reads is over the embedded store's limit (${describe(limit)}). ` +
      `Have it name fewer properties or graphs. ${ADVICE}`,
  );

export const storeTooLarge = (
  message = `The graph does not fit in the embedded store's memory, so queries are refused. ${ADVICE}`,
): QuadmillError => new QuadmillError("store_too_large", message, { permanent: true });
