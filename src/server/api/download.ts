import { finished } from "node:stream/promises";
import type { FastifyReply } from "fastify";
import { encodeName } from "../../rdf/iri.js";
import type { Service } from "../service.js";

/** Never under the file's own media type: a page among the files must not run with the console's origin. */
export function sendFile(service: Service, sha256: string, reply: FastifyReply, signal: AbortSignal) {
  return service.use(async (quadmill) => {
    const { name, size, body } = await quadmill.content(sha256, { signal });
    reply
      .type("application/octet-stream")
      .header("content-length", size)
      .header("content-disposition", attachment(name))
      .header("content-security-policy", "default-src 'none'; sandbox")
      .header("etag", `"${sha256}"`);
    // The handle, and with it the spool, must outlast the download. Fastify answers a failure, or cuts the connection.
    // The reply is a thenable too, but one that never settles if the client leaves.
    const sent = finished(reply.send(body).raw).catch(() => undefined);
    await sent.finally(() => body.destroy());
  });
}

/** RFC 6266. The plain name is for clients that do not read the encoded one. */
const attachment = (name: string) =>
  `attachment; filename="${name.replace(/[^\w .()+,-]/g, "_")}"; filename*=UTF-8''${encodeName(name)}`;
