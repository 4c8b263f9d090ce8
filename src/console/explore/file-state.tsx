// Whether a file's words can be taken as current. The graph does not know of failures, so the daemon is asked.
import { api, type FileState } from "../api.js";
import { capitalised } from "../format.js";
import { hashIn } from "../graph/vocabulary.js";
import { Notice } from "../parts/frame.js";
import { useGraph } from "../parts/live-graph.js";
import { href, pointShown, resourceHref } from "../route.js";

const MAX_HASHES = 100;
const GATHER_MS = 20;

/** A page has many badges, so those that appear together share a request. */
let open: { hashes: Set<string>; answer: Promise<FileState[]> } | undefined;

/** The daemon knows only the present. */
async function stateOf(sha256: string | undefined): Promise<FileState | undefined> {
  if (!sha256 || pointShown()) return undefined;
  if (!open || open.hashes.size === MAX_HASHES) {
    const hashes = new Set<string>();
    const answer = new Promise((resolve) => setTimeout(resolve, GATHER_MS)).then(() => {
      if (open?.hashes === hashes) open = undefined;
      return api.fileStates([...hashes]);
    });
    open = { hashes, answer };
  }
  open.hashes.add(sha256);
  return (await open.answer).find((file) => file.sha256 === sha256);
}

/** `iri` is a file, or one of its passages or records. */
const useFileState = (iri: string) => useGraph(() => stateOf(hashIn(iri)), [iri]);

export function FileBadge({ iri }: { iri: string }) {
  const { data: file, error } = useFileState(iri);
  if (error)
    return (
      <span class="badge warn" title={error.message}>
        Not known to be current
      </span>
    );
  if (file?.state === "replaced") return <span class="badge warn">Replaced by a newer version</span>;
  if (file?.state === "gone") return <span class="badge warn">Removed from its source</span>;
  return file?.failures.length ? <span class="badge bad">Failed</span> : null;
}

export function FileNotices({ iri }: { iri: string }) {
  const { data: file, error } = useFileState(iri);
  if (error)
    return (
      <Notice look="warn">
        The daemon could not say whether this is current. {capitalised(error.message)}
      </Notice>
    );
  if (!file) return null;
  const { state, replaced_by, failures, unread, sha256 } = file;
  const it = iri.endsWith(sha256) ? "This file" : "Its file";
  return (
    <>
      {state === "replaced" && (
        <Notice look="warn" role="note">
          {it} was replaced by{" "}
          {replaced_by ? (
            <a href={resourceHref(replaced_by)}>a newer version</a>
          ) : (
            <a href={href("failures")}>a newer version that could not be read</a>
          )}
          . What it says may be out of date.
        </Notice>
      )}
      {state === "gone" && (
        <Notice look="warn" role="note">
          {it} was removed from its source. The graph keeps what it said.
        </Notice>
      )}
      {failures.map(({ key, step, message }) => (
        <Notice look="bad" role="note">
          <strong>
            {key ? <bdi>{key}</bdi> : it} failed{step && ` in the step ${step}`}.
          </strong>{" "}
          {capitalised(message)}
        </Notice>
      ))}
      {unread.length > 0 && (
        <Notice look="warn" role="note">
          <strong>
            {it} was not read{unread.every(({ part }) => part) && " in full"}.
          </strong>
          {unread.map(({ part, message }) => (
            <div>{capitalised(part ? `${part}: ${message}` : message)}</div>
          ))}
        </Notice>
      )}
    </>
  );
}
