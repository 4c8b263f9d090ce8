import { once } from "node:events";
import { finished } from "node:stream/promises";
import type { FastifyReply } from "fastify";
import { encodeName } from "../../rdf/iri.js";
import type { Service } from "../service.js";

/** Never sends the file's own media type: an ingested HTML page must not run with the console's origin. */
export async function sendFile(service: Service, sha256: string, reply: FastifyReply, signal: AbortSignal) {
  const { name, size, body } = await service.use(async (quadmill) => {
    const content = await quadmill.content(sha256, { signal });
    // Once its file is open the download no longer needs the handle, so a slow client delays no reload.
    await once(content.body, "readable", { signal }).catch((error: unknown) => {
      content.body.destroy();
      throw signal.aborted ? signal.reason : error;
    });
    return content;
  });
  reply
    .type("application/octet-stream")
    .header("content-length", size)
    .header("content-disposition", attachment(name))
    .header("content-security-policy", "default-src 'none'; sandbox")
    .header("etag", `"${sha256}"`);
  // A failure is ignored here, since Fastify sends the error or cuts the connection.
  // Wait for the raw response: awaiting the reply itself would never end if the client left.
  const sent = finished(reply.send(body).raw).catch(() => undefined);
  await sent.finally(() => body.destroy());
}

/** RFC 6266. The plain name is for clients that do not read the encoded one. */
const attachment = (name: string) =>
  `attachment; filename="${name.replace(/[^\w .()+,-]/g, "_")}"; filename*=UTF-8''${encodeName(name)}`;
