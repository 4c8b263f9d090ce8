// An Outlook item ([MS-OXMSG]), in the shape of a parsed MIME message.
import { createRequire } from "node:module";
import { toMarkdownBytes } from "@firecrawl/anydoc";
import { decompressRTF } from "@kenjiuno/decompressrtf";
import type Package from "@kenjiuno/msgreader";
import type { FieldsData } from "@kenjiuno/msgreader";
import iconv from "iconv-lite";
import PostalMime, { type Attachment, type Email, type Mailbox } from "postal-mime";
import { TYPES } from "../media-type/names.js";
import { tidyConverted } from "./converted.js";
import { decode } from "./decode.js";
import { corrupt, encrypted } from "./reading.js";
import { shownRtf } from "./shown/rtf.js";

// Loaders disagree on what the default export of this CommonJS package is.
const msgreader = createRequire(import.meta.url)("@kenjiuno/msgreader") as typeof Package;

type MsgReader = InstanceType<typeof msgreader.default>;

const CODE_PAGES: Record<number, string> = {
  20866: "koi8-r",
  50220: "cp932",
  51932: "euc-jp",
  65001: "utf8",
};

function encodingOf(page: number | undefined): string | undefined {
  if (page === undefined) return undefined;
  const name = CODE_PAGES[page] ?? (page > 28591 && page < 28606 ? `iso-8859-${page - 28590}` : `cp${page}`);
  return iconv.encodingExists(name) ? name : undefined;
}

/** A file that is not Unicode names its code page among the very properties that need it. */
function opened(bytes: Buffer): [MsgReader, FieldsData] {
  const open = (ansiEncoding: string): [MsgReader, FieldsData] => {
    const reader = new msgreader.default(new DataView(bytes.buffer, bytes.byteOffset, bytes.length));
    reader.parserConfig = { ansiEncoding };
    return [reader, reader.getFileData()];
  };
  const first = open("cp1252");
  const { messageCodepage, internetCodepage } = first[1];
  const encoding = encodingOf(messageCodepage ?? (internetCodepage === 65001 ? undefined : internetCodepage));
  return encoding && encoding !== "cp1252" ? open(encoding) : first;
}

/** Within Exchange, an address is a directory path that means nothing to anyone else. */
const mailbox = (name: string | undefined, ...addresses: (string | undefined)[]): Mailbox => ({
  name: name ?? "",
  address: addresses.find((address) => address?.includes("@")) ?? "",
});

function attachmentOf(reader: MsgReader, fields: FieldsData): Attachment {
  // A link to a file elsewhere has no content.
  const hasContent = fields.innerMsgContent === true || fields.dataId !== undefined;
  const { fileName, content } = hasContent
    ? reader.getAttachment(fields)
    : { fileName: fields.fileName, content: new Uint8Array() };
  return {
    filename: fileName ?? fields.fileNameShort ?? null,
    mimeType: fields.innerMsgContent ? TYPES.msg : (fields.attachMimeTag ?? "application/octet-stream"),
    disposition: fields.attachmentHidden ? "inline" : "attachment",
    contentId: fields.pidContentId,
    content,
  };
}

async function rtfText(compressed: Uint8Array | undefined): Promise<string | undefined> {
  if (!compressed) return undefined;
  return tidyConverted(await toMarkdownBytes(shownRtf(Buffer.from(decompressRTF([...compressed])))));
}

async function asEmail(reader: MsgReader, fields: FieldsData): Promise<Email> {
  const recipients = (kind: string) =>
    (fields.recipients ?? [])
      .filter(({ recipType = "to" }) => recipType === kind)
      .map(({ name, smtpAddress, email }) => mailbox(name, smtpAddress, email));
  const sent = fields.clientSubmitTime ?? fields.messageDeliveryTime;
  const html =
    fields.bodyHtml ?? (fields.html && decode(Buffer.from(fields.html), encodingOf(fields.internetCodepage)));
  const attachments = (fields.attachments ?? []).map((attachment) => attachmentOf(reader, attachment));
  // Outlook keeps a signed message whole, as its only attachment.
  const signed = attachments.find(({ mimeType }) => mimeType === "multipart/signed");
  const inner = signed && (await PostalMime.parse(signed.content, { forceRfc822Attachments: true }));
  return {
    headers: sent ? [{ key: "date", originalKey: "Date", value: sent }] : [],
    headerLines: [],
    subject: fields.subject,
    from: mailbox(
      fields.senderName,
      fields.senderSmtpAddress,
      fields.senderEmail,
      fields.sentRepresentingSmtpAddress,
    ),
    to: recipients("to"),
    cc: recipients("cc"),
    bcc: recipients("bcc"),
    html: html ?? inner?.html,
    text: fields.body || inner?.text || (html ? undefined : await rtfText(fields.compressedRtf)),
    attachments: inner?.attachments ?? attachments,
  };
}

export async function parseOutlook(bytes: Buffer): Promise<Email> {
  let email: Email;
  let kind: string | undefined;
  try {
    const [reader, fields] = opened(bytes);
    if (fields.error) throw new Error(fields.error);
    kind = fields.messageClass;
    email = await asEmail(reader, fields);
  } catch {
    throw corrupt("an Outlook message");
  }
  if (/\.SMIME$/i.test(kind ?? "") && !email.text && !email.html) throw encrypted();
  return email;
}
