// The address follows the editor's text. So a reload or Back gives the latest text, a copied address shares it, and a
// link that is opened again differs from the address, and brings its own query back.
import { hereWith, param } from "../route.js";

const DRAFT = "quadmill.draft";
/** Browsers refuse to change the address many times a second. */
const DELAY_MS = 400;
/** They also refuse a very long one. */
const MAX_ADDRESS_QUERY_CHARS = 100_000;

interface Draft {
  text: string;
  /** Where it was written, which the address may not show yet. */
  hash: string;
}

const stored = () => JSON.parse(sessionStorage.getItem(DRAFT) ?? "null") as Draft | null;

function store(text: string): void {
  try {
    sessionStorage.setItem(DRAFT, JSON.stringify({ text, hash: location.hash }));
  } catch {
    // It is too long to keep.
  }
}

/** The text that belongs to the address, if there is any. */
export function draftHere(): string | undefined {
  const draft = stored();
  return draft?.hash === location.hash ? draft.text : (param("query") ?? draft?.text);
}

let pending: ({ timer: ReturnType<typeof setTimeout> } & Draft) | undefined;

export function keepDraft(text: string): void {
  store(text);
  clearTimeout(pending?.timer);
  pending = { text, hash: location.hash, timer: setTimeout(flushDraft, DELAY_MS) };
}

/** Brings the address up to date now, unless the reader has gone elsewhere. */
export function flushDraft(): void {
  const draft = pending;
  pending = undefined;
  clearTimeout(draft?.timer);
  if (draft?.hash !== location.hash) return;
  const query = draft.text.length > MAX_ADDRESS_QUERY_CHARS ? undefined : draft.text;
  history.replaceState(history.state, "", hereWith({ query }));
  store(draft.text);
}
