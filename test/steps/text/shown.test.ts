import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { docx, epub, pptx } from "../documents.js";
import { textOf } from "../reading.js";

const NS = "http://schemas.openxmlformats.org";
const SPACES = `xmlns:w="${NS}/wordprocessingml/2006/main" xmlns:m="${NS}/officeDocument/2006/math" xmlns:r="${NS}/officeDocument/2006/relationships"`;
const UP = '<w:vertAlign w:val="superscript"/>';

const run = (text: string, look = "") =>
  `<w:r><w:rPr>${look}</w:rPr><w:t xml:space="preserve">${text}</w:t></w:r>`;
const p = (...runs: string[]) => `<w:p>${runs.join("")}</w:p>`;
const cell = (text: string) => `<w:tc>${p(run(text))}</w:tc>`;
const control = (xml: string) => `<w:sdt><w:sdtPr/><w:sdtContent>${xml}</w:sdtContent></w:sdt>`;
const field = (instruction: string, data = "", result = "") =>
  `<w:r><w:fldChar w:fldCharType="begin"><w:ffData>${data}</w:ffData></w:fldChar></w:r><w:r><w:instrText>${instruction}</w:instrText></w:r>` +
  `${result && `<w:r><w:fldChar w:fldCharType="separate"/></w:r>${run(result)}`}<w:r><w:fldChar w:fldCharType="end"/></w:r>`;
const math = (text: string) => `<m:r><m:t>${text}</m:t></m:r>`;

const word = (body: string, more = {}) =>
  textOf(
    "a.docx",
    docx("", {
      "word/document.xml": `<w:document ${SPACES}><w:body>${body}</w:body></w:document>`,
      "word/styles.xml": `<w:styles ${SPACES}><w:style w:styleId="Hid"><w:rPr><w:vanish/></w:rPr></w:style><w:style w:styleId="Note"><w:basedOn w:val="Hid"/></w:style></w:styles>`,
      ...more,
    }),
  );

test.each([
  [
    "superscripts",
    p(run("10"), run("-", UP), run("3", UP), run(" m"), run("2", UP), run(", 1"), run("st", UP)),
    "10^-3 m^2, 1st",
  ],
  ["an exponent that was raised by hand", p(run("10"), run("6", '<w:position w:val="8"/>')), "10^6"],
  ["a symbol font", p(run("a&lt;\uf0b3", '<w:rFonts w:ascii="Symbol"/>')), "α<≥"],
  ["no hidden run", p(run("a"), run("b", "<w:vanish/>"), run("c", '<w:vanish w:val="0"/>')), "ac"],
  [
    "nothing that a style hides",
    p(run("a"), run("b", '<w:rStyle w:val="Note"/>')) + p('<w:pPr><w:pStyle w:val="Hid"/></w:pPr>', run("c")),
    "a",
  ],
  [
    "a run that was hidden before a tracked change",
    p(run("a", "<w:rPrChange><w:rPr><w:vanish/></w:rPr></w:rPrChange>")),
    "a",
  ],
  [
    "the base of ruby",
    p(`<w:r><w:ruby><w:rt>${run("かん")}</w:rt><w:rubyBase>${run("漢")}</w:rubyBase></w:ruby></w:r>`),
    "漢",
  ],
  [
    "form fields",
    p(
      field("FORMCHECKBOX", "<w:checkBox><w:checked/></w:checkBox>"),
      run(" "),
      field(
        "FORMDROPDOWN",
        '<w:ddList><w:result w:val="1"/><w:listEntry w:val="Red"/><w:listEntry w:val="Blue"/></w:ddList>',
      ),
    ),
    "☒ Blue",
  ],
  [
    "an equation",
    p(
      `<m:oMath>${math("y=")}<m:f><m:num><m:sSup><m:e>${math("x")}</m:e><m:sup>${math("2")}</m:sup></m:sSup></m:num><m:den>${math("3")}</m:den></m:f></m:oMath>`,
    ),
    "y=(x^2)/3",
  ],
  [
    "rows in any wrapper, and no deleted row",
    `<w:tbl><w:tr>${cell("a")}${control(cell("b"))}</w:tr><w:customXml>${control(`<w:tr>${cell("c")}${cell("d")}</w:tr>`)}</w:customXml><w:tr><w:trPr><w:del/></w:trPr>${cell("e")}${cell("f")}</w:tr></w:tbl>`,
    "| a | b |\n| --- | --- |\n| c | d |",
  ],
])("a DOCX gives %s", async (_, body, expected) => {
  expect(await word(body)).toBe(expected);
});

test("the headers that a DOCX uses follow its body, once and without page numbers", async () => {
  const link = (n: number) =>
    `<Relationship Id="h${n}" Type="${NS}/officeDocument/2006/relationships/header" Target="header${n}.xml"/>`;
  const header = (text: string) =>
    `<w:hdr ${SPACES}>${p(run(`${text} Page `), field("PAGE", "", "7"))}</w:hdr>`;
  const text = await word(
    `${p(run("Body"))}<w:sectPr><w:headerReference r:id="h1"/><w:headerReference r:id="h2"/></w:sectPr>`,
    {
      "word/_rels/document.xml.rels": `<Relationships xmlns="${NS}/package/2006/relationships">${[1, 2, 3].map(link).join("")}</Relationships>`,
      "word/header1.xml": header("Draft"),
      "word/header2.xml": header("Draft"),
      "word/header3.xml": header("Unused"),
    },
  );
  expect(text).toBe("Body\n\nDraft");
});

// LibreOffice saved these from one DOCX.
test.each(["doc", "rtf", "odt"])(
  "a .%s gives symbols and superscripts, and no hidden or deleted text",
  async (kind) => {
    const text = await textOf(
      `a.${kind}`,
      readFileSync(new URL(`fixtures/formatted.${kind}`, import.meta.url)),
    );
    expect(text).toMatch(/hy [-‑]18 maintenance\s+sym 5 μm ✓ font α≥\s+sup 10\^6 10\^-3 H2O 1st m\^2/);
    expect(text).toContain("track inserted moved");
    expect(text).not.toMatch(/SECRET[145]/);
  },
);

test.each([
  [
    "a.rtf",
    String.raw`{\rtf1 5 {\field{\*\fldinst SYMBOL 109 \\f "Symbol" \\s 12}{\fldrslt\f3\fs24}}m\v \u233?x\v0 .}`,
    "5 μm.",
  ],
  ["a.pptx", pptx([{ body: '10</a:t></a:r><a:r><a:rPr baseline="30000"/><a:t>6' }]), "10^6"],
  ["a.epub", epub("<html><body><p>10<sup>6</sup></p></body></html>"), "10^6"],
])("%s gives what its program shows", async (name, content, expected) => {
  expect(await textOf(name, content)).toContain(expected);
});
