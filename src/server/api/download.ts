import { once } from "node:events";
import { finished } from "node:stream/promises";
import type { FastifyReply } from "fastify";
import { encodeName } from "../../rdf/iri.js";
import type { Service } from "../service.js";

/** Never under the file's own media type: a page among the files must not run with the console's origin. */
export async function sendFile(service: Service, sha256: string, reply: FastifyReply, signal: AbortSignal) {
  const { name, size, body } = await service.use(async (quadmill) => {
    const content = await quadmill.content(sha256, { signal });
    // Once its file is open the download no longer needs the handle, so a slow client holds up no reload.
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
  // Fastify answers a failure, or cuts the connection.
  // The reply is a thenable too, but one that never settles if the client leaves.
  const sent = finished(reply.send(body).raw).catch(() => undefined);
  await sent.finally(() => body.destroy());
}

/** RFC 6266. The plain name is for clients that do not read the encoded one. */
const attachment = (name: string) =>
  `attachment; filename="${name.replace(/[^\w .()+,-]/g, "_")}"; filename*=UTF-8''${encodeName(name)}`;
