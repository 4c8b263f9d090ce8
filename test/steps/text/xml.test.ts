import { expect, test } from "vitest";
import text from "../../../src/steps/text/step.js";
import { eml } from "../documents.js";
import { fileOf, runStep, textOf } from "../reading.js";

test.each([
  ["records", "<a><b><c>Ann</c><d>7</d></b><b><c>Bo</c><d>8</d></b></a>", "Ann\n7\n\nBo\n8"],
  ["prose", "<a><p>It is <i>very</i>\n  wide: 10<sup>6</sup> m.</p></a>", "It is very wide: 10^6 m."],
  ["elements with no content", '<a xmlns="x"><stop id="7" name="Quay"/></a>', "id: 7, name: Quay"],
  ["escaped HTML", "<a><![CDATA[<p>One &amp; two</p>]]></a>", "One & two"],
  [
    "entities",
    '\n<?xml version="1.0"?><!DOCTYPE a [<!ENTITY co "Acme &#38; Co">]><a>&co; M&uuml;ller &lt;</a>',
    "Acme & Co Müller <",
  ],
  [
    "a declared encoding",
    Buffer.from('<?xml version="1.0" encoding="ISO-8859-2"?><a>\xaelut\xe9</a>', "latin1"),
    "Žluté",
  ],
])("XML with %s gives its text", async (_, xml, expected) => {
  expect(await textOf("a.xml", xml)).toBe(expected);
});

test.each([
  ["corrupt", "<a><b></a>", {}],
  ["corrupt", '<!DOCTYPE a [<!ENTITY out SYSTEM "other.txt">]><a>&out;</a>', {}],
  ["empty", "", {}],
  ["over_limit", "<a>words</a>", { max_xml_size: "5B" }],
  [
    "over_limit",
    `<!DOCTYPE a [<!ENTITY e "${"x".repeat(200)}">]><a>${"&e;".repeat(50)}</a>`,
    { max_xml_size: "1KB" },
  ],
])("case %#: XML that cannot be read is reported as %s, and does not fail", async (code, xml, params) => {
  const { value, unread } = await runStep(text, fileOf("a.xml", xml), {}, params);
  expect([value.parts, unread]).toMatchObject([[], [{ code }]]);
});

test("attached XML that is over a limit does not fail its e-mail", async () => {
  const mail = fileOf("a.eml", eml("Hi", [["big.xml", "application/xml", "<a>words</a>"]]));
  const { unread } = await runStep(text, mail, {}, { max_xml_size: "5B" });
  expect(unread).toMatchObject([{ part: "attachment 1", name: "big.xml", code: "over_limit" }]);
});
