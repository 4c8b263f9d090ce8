import { createHash } from "node:crypto";
import { Fault } from "../retry.js";
import type { Bucket, Call } from "./bucket.js";
import { replyError, type Reply } from "./errors.js";
import { bareEtag, head } from "./objects.js";
import { payloadOf, sendParts } from "./parts.js";
import { parseXml } from "./xml.js";

/** Tidying up goes on after a run is stopped, but not for long. */
export const TIDY_MS = 2000;

interface UploadDocuments {
  InitiateMultipartUploadResult: { UploadId?: string };
  CompleteMultipartUploadResult: unknown;
  Error: { Code?: string };
}

/** Makes the object appear, unless its key is taken. `etag` is what it will most likely have. */
function create(
  bucket: Bucket,
  call: Call & { key: string },
  etag: string,
  check: (reply: Reply) => Promise<void>,
  signal: AbortSignal,
): Promise<boolean> {
  return bucket.retrying(async (retries) => {
    const accept = retries > 0 ? [404, 412] : [412];
    const guarded = { ...call, headers: { "if-none-match": "*" }, accept: [...accept, 501] };
    let reply = await bucket.once(guarded, signal);
    // A server without conditional writes has only the check that was made before the upload.
    if (reply.status === 501) reply = await bucket.once({ ...call, accept }, signal);
    if (reply.status < 300) return check(reply).then(() => true);
    if (retries === 0) return false;
    // An earlier try may have worked, and only its reply been lost.
    const found = await head(bucket, call.key, signal);
    if (!found) throw replyError(reply, bucket.failed(call), bucket.origin);
    return found.etag === etag;
  }, signal);
}

export async function putWhole(
  bucket: Bucket,
  key: string,
  chunks: AsyncIterable<Buffer>,
  signal: AbortSignal,
) {
  const all: Buffer[] = [];
  for await (const chunk of chunks) all.push(chunk);
  const body = payloadOf(Buffer.concat(all.splice(0)));
  const call = { doing: "write", method: "PUT" as const, key, body };
  return create(bucket, call, body.md5.toString("hex"), async () => {}, signal);
}

export async function putInParts(
  bucket: Bucket,
  key: string,
  chunks: AsyncIterable<Buffer>,
  partBytes: number,
  signal: AbortSignal,
): Promise<boolean> {
  const call = { doing: "write", method: "POST" as const, key };
  const garbled = () =>
    new Fault("storage_failed", `${bucket.failed(call)}: ${bucket.origin} sent half a reply.`);
  const uploadId = await bucket.retrying(async () => {
    const { text } = await bucket.once({ ...call, query: { uploads: "" } }, signal);
    const id = (await parseXml<UploadDocuments>(text)).InitiateMultipartUploadResult?.UploadId;
    if (!id) throw garbled();
    return id;
  }, signal);

  // S3 sends "200 OK" before it has joined the parts, and any error after that.
  const check = async (reply: Reply) => {
    const document = await parseXml<UploadDocuments>(reply.text);
    if (document.CompleteMultipartUploadResult !== undefined) return;
    if (!document.Error) throw garbled();
    throw replyError({ ...reply, code: document.Error.Code }, bucket.failed(call), bucket.origin);
  };

  let created = false;
  try {
    const parts: string[] = [];
    const digests = createHash("md5");
    await sendParts(chunks, partBytes, async (body, number) => {
      const query = { partNumber: String(number), uploadId };
      const { headers } = await bucket.call({ ...call, method: "PUT", query, body }, signal);
      parts.push(`<Part><PartNumber>${number}</PartNumber><ETag>"${bareEtag(headers.etag)}"</ETag></Part>`);
      digests.update(body.md5);
    });
    const body = payloadOf(
      Buffer.from(`<CompleteMultipartUpload>${parts.join("")}</CompleteMultipartUpload>`),
    );
    const etag = `${digests.digest("hex")}-${parts.length}`;
    created = await create(bucket, { ...call, query: { uploadId }, body }, etag, check, signal);
    return created;
  } finally {
    if (!created) {
      const abort: Call = { ...call, method: "DELETE", query: { uploadId }, accept: [404] };
      await bucket.call(abort, AbortSignal.timeout(TIDY_MS)).catch(() => {});
    }
  }
}
