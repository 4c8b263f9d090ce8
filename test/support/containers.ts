import { zipSync } from "fflate";

type Files = Record<string, string | Buffer>;

/** The same files always give the same bytes. */
export const zipOf = (files: Files, level: 0 | 6 = 6): Buffer =>
  Buffer.from(
    zipSync(Object.fromEntries(Object.entries(files).map(([name, data]) => [name, Buffer.from(data)])), {
      mtime: new Date(2020, 0, 1),
      level,
    }),
  );

export function mailOf(body: string, attachments: Files): string {
  const parts = Object.entries(attachments).map(
    ([name, data]) =>
      `--b\nContent-Type: application/octet-stream\nContent-Disposition: attachment; filename="${name}"\n` +
      `Content-Transfer-Encoding: base64\n\n${Buffer.from(data).toString("base64")}\n`,
  );
  return (
    "From: a@example.org\nSubject: Figures\nMIME-Version: 1.0\nContent-Type: multipart/mixed; boundary=b\n\n" +
    `--b\nContent-Type: text/plain\n\n${body}\n${parts.join("")}--b--\n`
  );
}
