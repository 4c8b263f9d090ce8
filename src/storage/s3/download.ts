import type { IncomingHttpHeaders, IncomingMessage } from "node:http";
import { Fault, type Opened } from "../retry.js";
import type { Bucket, Call } from "./bucket.js";
import { askForStored } from "./encoding.js";
import { replyError } from "./errors.js";
import { bareEtag, headOf, headOnce, isFolder } from "./objects.js";

const METADATA = "x-amz-meta-";

function metadataOf(headers: IncomingHttpHeaders): Record<string, string> {
  const names = Object.keys(headers).filter((name) => name.startsWith(METADATA));
  return Object.fromEntries(names.map((name) => [name.slice(METADATA.length), String(headers[name])]));
}

/** A response that has arrived whole is drained, which keeps its connection for the next request. */
const release = (response: IncomingMessage) => (response.complete ? response.resume() : response.destroy());

/** Starts one GET. The version and size are those of its response, whatever a listing said. */
export async function download(
  bucket: Bucket,
  prefix: string,
  key: string,
  signal: AbortSignal,
): Promise<Opened | undefined> {
  const call: Call = { doing: "read", method: "GET", key: prefix + key, accept: [404] };
  const response = await askForStored(async (acceptsGzip) => {
    const answer = await bucket.stream({ ...call, acceptsGzip }, signal);
    if (!("status" in answer)) return isFolder(answer.headers) ? void release(answer) : answer;
    // A bare 404 may be a proxy's, and says nothing of the object.
    if (answer.code === undefined) throw replyError(answer, bucket.failed(call), bucket.origin);
    return undefined;
  }, release);
  if (!response) return undefined;
  const close = () => release(response);
  const broken = (why: string) => new Fault("short_body", `${bucket.failed(call)}: ${why}.`);

  async function* body(chunks: IncomingMessage, size: number) {
    let count = 0;
    try {
      for await (const chunk of chunks as AsyncIterable<Buffer>) {
        if ((count += chunk.length) > size) break;
        yield chunk;
      }
    } catch (error) {
      signal.throwIfAborted();
      throw bucket.unreachable(error, call);
    }
    if (count !== size) throw broken(`${bucket.origin} sent ${count} bytes where ${size} were due`);
  }

  try {
    const { headers } = response;
    // A reply with no length can end short in silence, so then the length is asked for.
    const found = headOf(headers) ?? (await headOnce(bucket, prefix + key, signal));
    if (found?.etag !== bareEtag(headers.etag)) throw broken("it kept changing while it was read");
    const { version, size, modifiedMs } = found;
    const metadata = metadataOf(headers);
    return {
      reading: { key, version, size, modifiedMs, metadata, body: body(response, size), givesChunks: true },
      close,
    };
  } catch (error) {
    close();
    throw error;
  }
}
