// The smallest real files of each format.
import CFB from "cfb";
import { zipSync } from "fflate";

const NS = "http://schemas.openxmlformats.org";
const REL = `${NS}/officeDocument/2006/relationships`;

export const zip = (entries: Record<string, string | Uint8Array>, level: 0 | 6 = 6) =>
  Buffer.from(
    zipSync(
      Object.fromEntries(
        Object.entries(entries).map(([name, entry]) => [
          name,
          [Buffer.from(entry), { level: name === "mimetype" ? 0 : level }],
        ]),
      ),
    ),
  );

const links = (...targets: [type: string, target: string][]) =>
  `<Relationships xmlns="${NS}/package/2006/relationships">${targets.map(([type, target], n) => `<Relationship Id="r${n}" Type="${REL}/${type}" Target="${target}"/>`).join("")}</Relationships>`;

const ooxml = (main: string, entries) =>
  zip({
    "[Content_Types].xml": `<Types xmlns="${NS}/package/2006/content-types"/>`,
    "_rels/.rels": links(["officeDocument", main]),
    ...entries,
  });

export const docx = (text: string, more = {}) =>
  ooxml("word/document.xml", {
    "word/document.xml": `<w:document xmlns:w="${NS}/wordprocessingml/2006/main"><w:body><w:p><w:r><w:t>${text}</w:t></w:r></w:p></w:body></w:document>`,
    ...more,
  });

/** The parts are numbered backwards, as they may be once slides have been moved. */
export function pptx(slides: { title?: string; body?: string }[]) {
  const spaces = `xmlns:p="${NS}/presentationml/2006/main" xmlns:a="${NS}/drawingml/2006/main" xmlns:r="${REL}"`;
  const shape = (text?: string, role = "") =>
    text
      ? `<p:sp><p:nvSpPr><p:nvPr>${role}</p:nvPr></p:nvSpPr><p:txBody><a:p><a:r><a:t>${text}</a:t></a:r></a:p></p:txBody></p:sp>`
      : "";
  const path = (n: number) => `slides/slide${slides.length - n}.xml`;
  return ooxml("ppt/presentation.xml", {
    "ppt/presentation.xml": `<p:presentation ${spaces}><p:sldIdLst>${slides.map((_, n) => `<p:sldId id="${256 + n}" r:id="r${n}"/>`).join("")}</p:sldIdLst></p:presentation>`,
    "ppt/_rels/presentation.xml.rels": links(...slides.map((_, n): [string, string] => ["slide", path(n)])),
    ...Object.fromEntries(
      slides.map(({ title, body }, n) => [
        `ppt/${path(n)}`,
        `<p:sld ${spaces}><p:cSld><p:spTree>${shape(title, '<p:ph type="title"/>')}${shape(body)}</p:spTree></p:cSld></p:sld>`,
      ]),
    ),
  });
}

export function xlsx(rows: string[][]) {
  const cell = (text, column, row) =>
    text && `<c r="${"ABCDEF"[column]}${row + 1}" t="inlineStr"><is><t>${text}</t></is></c>`;
  return ooxml("xl/workbook.xml", {
    "xl/workbook.xml": `<workbook xmlns="${NS}/spreadsheetml/2006/main" xmlns:r="${REL}"><sheets><sheet name="Stock" sheetId="1" r:id="r0"/></sheets></workbook>`,
    "xl/_rels/workbook.xml.rels": links(["worksheet", "worksheets/sheet1.xml"]),
    "xl/worksheets/sheet1.xml": `<worksheet xmlns="${NS}/spreadsheetml/2006/main"><sheetData>${rows.map((cells, row) => `<row r="${row + 1}">${cells.map((text, column) => cell(text, column, row)).join("")}</row>`).join("")}</sheetData></worksheet>`,
  });
}

const ODF = "urn:oasis:names:tc:opendocument:xmlns";

export const odt = (text: string, more = {}) =>
  zip({
    mimetype: "application/vnd.oasis.opendocument.text",
    "content.xml": `<office:document-content xmlns:office="${ODF}:office:1.0" xmlns:text="${ODF}:text:1.0"><office:body><office:text><text:p>${text}</text:p></office:text></office:body></office:document-content>`,
    ...more,
  });

export const lockedOdt = () =>
  odt("", {
    "content.xml": Buffer.alloc(200, "\x9c\x01\xe7"),
    "META-INF/manifest.xml": `<manifest:manifest xmlns:manifest="${ODF}:manifest:1.0"><manifest:file-entry manifest:full-path="content.xml"><manifest:encryption-data/></manifest:file-entry></manifest:manifest>`,
  });

export const epub = (chapter: string | Uint8Array, more = {}) =>
  zip({
    mimetype: "application/epub+zip",
    "META-INF/container.xml":
      '<container xmlns="urn:oasis:names:tc:opendocument:xmlns:container"><rootfiles><rootfile full-path="book.opf"/></rootfiles></container>',
    "book.opf":
      '<package xmlns="http://www.idpf.org/2007/opf" xmlns:dc="http://purl.org/dc/elements/1.1/"><metadata><dc:title>Tides</dc:title><dc:creator>Ann</dc:creator><dc:creator>Bo</dc:creator><dc:date>1999</dc:date><dc:language>en-gb</dc:language></metadata><manifest><item id="c" href="c.xhtml" media-type="application/xhtml+xml"/></manifest><spine><itemref idref="c"/></spine></package>',
    "c.xhtml": chapter,
    ...more,
  });

export function ole(streams: Record<string, Uint8Array>): Buffer {
  const container = CFB.utils.cfb_new();
  for (const [name, content] of Object.entries(streams)) CFB.utils.cfb_add(container, name, content);
  return CFB.write(container, { type: "buffer" });
}

export const lockedOffice = () =>
  ole({ EncryptionInfo: Buffer.alloc(64, 1), EncryptedPackage: Buffer.alloc(5000, 2) });

export const line = (text: string) => `BT /F 24 Tf 40 120 Td (${text}) Tj ET`;

/** Draws the page's picture: what `pdf` was given, else one grey dot. */
export const PICTURE = "q 400 0 0 200 0 0 cm /I Do Q";

/** Each page is a content stream. `page` has further entries for the dictionary of each. */
export function pdf(
  pages: string[],
  { info = "", page = "", picture = { width: 1, height: 1, data: Buffer.from([200]) } } = {},
) {
  const stream = (keys: string, data: string) =>
    `<<${keys} /Length ${data.length}>>\nstream\n${data}\nendstream`;
  const objects = [
    "<</Type /Catalog /Pages 2 0 R /Lang (en-GB)>>",
    `<</Type /Pages /Count ${pages.length} /Kids [${pages.map((_, n) => `${6 + 2 * n} 0 R`).join(" ")}]>>`,
    "<</Type /Font /Subtype /Type1 /BaseFont /Helvetica>>",
    stream(
      `/Subtype /Image /Width ${picture.width} /Height ${picture.height} /ColorSpace /DeviceGray /BitsPerComponent 8`,
      picture.data.toString("latin1"),
    ),
    `<<${info}>>`,
    ...pages.flatMap((content, n) => [
      `<</Type /Page /Parent 2 0 R /MediaBox [0 0 400 200] ${page} /Contents ${7 + 2 * n} 0 R /Resources <</Font <</F 3 0 R>> ${content.includes("/I Do") ? "/XObject <</I 4 0 R>>" : ""}>>>>`,
      stream("", content),
    ]),
  ];
  let body = "%PDF-1.4\n";
  let table = `xref\n0 ${objects.length + 1}\n0000000000 65535 f \n`;
  for (const [n, object] of objects.entries()) {
    table += `${String(body.length).padStart(10, "0")} 00000 n \n`;
    body += `${n + 1} 0 obj\n${object}\nendobj\n`;
  }
  return Buffer.from(
    `${body}${table}trailer\n<</Size ${objects.length + 1} /Root 1 0 R /Info 5 0 R>>\nstartxref\n${body.length}\n%%EOF\n`,
    "latin1",
  );
}

export function eml(
  body: string,
  attachments: [name: string, type: string, content: string | Uint8Array][] = [],
) {
  const boundary = `b${attachments.reduce((sum, [, , content]) => sum + content.length, 0)}`;
  const parts = attachments.map(
    ([name, type, content]) =>
      `Content-Type: ${type}\nContent-Disposition: attachment; filename="${name}"\nContent-Transfer-Encoding: base64\n\n${Buffer.from(content).toString("base64")}`,
  );
  const head = `From: Ann <ann@a.example>\nSubject: Hello\nMIME-Version: 1.0\nContent-Type: multipart/mixed; boundary=${boundary}\n`;
  return `${[head, `Content-Type: text/plain\n\n${body}`, ...parts].join(`\n--${boundary}\n`)}\n--${boundary}--\n`;
}
