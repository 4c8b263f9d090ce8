import iconv from "iconv-lite";
import { describe, expect, test } from "vitest";
import text from "../../../src/steps/text/step.js";
import { read, textOf } from "../reading.js";

const NOTE = "The café paid £15 – “a fair price”, said Müller.\n\nThat was the end of the matter.";

describe("plain text", () => {
  test.each(["utf8", "utf16le", "utf16be", "utf32le", "windows-1252"])(
    "saved on Windows as %s reads the same",
    async (encoding) => {
      expect(
        await textOf("a.txt", iconv.encode(`${NOTE}\n`.replaceAll("\n", "\r\n"), encoding, { addBOM: true })),
      ).toBe(NOTE);
    },
  );

  test.each([
    ["windows-1252", "Málaga, 20°C"],
    ["windows-1251", "Иван, Москва"],
    ["gbk", "姓名,城市 张三,北京"],
  ])("a few words in %s are read", async (encoding, words) => {
    expect(await textOf("a.txt", iconv.encode(words, encoding))).toBe(words);
  });

  test("an accent far into a legacy file is read", async () => {
    expect(
      await textOf("a.txt", iconv.encode("and the rest\n".repeat(20_000) + NOTE, "windows-1252")),
    ).toContain(NOTE);
  });

  test("the encoding param decides for a legacy file, and leaves Unicode alone", async () => {
    for (const encoding of ["shift_jis", "utf8", "utf16"]) {
      expect(await textOf("a.txt", iconv.encode("三木", encoding), { encoding: "shift_jis" })).toBe("三木");
    }
  });

  test("an unknown encoding is refused before any file", async () => {
    await expect(text.check(text.params.parse({ encoding: "klingon" }))).rejects.toThrow(
      /"klingon" is not known/,
    );
  });

  test("colour codes, control characters and no-break spaces do not reach the text", async () => {
    expect(await textOf("a.log", `\x1b[32mpassed\x1b[0m\u00a0all\0 ${NOTE}`)).toBe(`passed all ${NOTE}`);
  });

  test.each(["a.txt", "a.md", "a.csv", "a.html"])("an empty %s has no text and no error", async (name) => {
    expect(await read(name, "")).toEqual({ parts: [], metadata: {} });
  });
});

describe("Markdown", () => {
  test("front matter is metadata, and stays in the text", async () => {
    const value = await read(
      "a.md",
      "---\ntitle: 007\nauthor: [Ann, Bo]\ndate: 2024-02-29\nstatus: draft\n---\n# Other\n",
    );
    expect(value.metadata).toEqual({ title: "007", creators: ["Ann", "Bo"], created: "2024-02-29" });
    expect(value.parts[0].text).toContain("status: draft");
  });

  test("an opening heading is the title", async () => {
    expect((await read("a.md", "# The *real* [thing](x) in snake_case\n")).metadata.title).toBe(
      "The real thing in snake_case",
    );
  });

  test("text between two rules is not front matter", async () => {
    expect(await textOf("a.md", "---\nJust words\n---\nMore")).toBe("---\nJust words\n---\nMore");
  });
});

describe("CSV", () => {
  const TABLE = "| id | price |\n| --- | --- |\n| 007 | 1,50 |\n| a\\|b | 2,25 |";

  test.each([
    'id,price\n007,"1,50"\na|b,"2,25"\n',
    "\ufeffid;price\r\n007;1,50\r\n;\r\n\r\na|b;2,25",
    "sep=;\nid;price;\n007;1,50;\na|b;2,25;\n",
    "id\tprice\r007\t1,50\ra|b\t2,25",
  ])("saved as %j is the same table", async (csv) => {
    expect(await textOf("a.csv", csv)).toBe(TABLE);
  });

  test("a title stays above the table", async () => {
    expect(await textOf("a.csv", "Prices, 2024\n\nid;price\n007;1,50\na|b;2,25")).toBe(
      `Prices, 2024\n\n${TABLE}`,
    );
  });

  test("a header whose first column has no name is not a title", async () => {
    expect(await textOf("a.csv", ",n\n0,5")).toBe("|  | n |\n| --- | --- |\n| 0 | 5 |");
  });

  test("a stray quote loses nothing", async () => {
    expect(await textOf("a.csv", 'a,b\n1,"x\n2,y')).toBe('a,b\n1,"x\n2,y');
  });
});

describe("HTML", () => {
  test.each([
    [
      "headings and sentences",
      '<h2>A <b>b</b></h2><p>See\n <a href="x">this</a> &amp; th<i>at</i>.<br>Next',
      "## A b\n\nSee this & that.\nNext",
    ],
    ["lists", '<ol start="3"><li><p>a<ul><li>b</ul><li>c</ol>', "3. a\n   - b\n4. c"],
    ["code", "<pre>\n# x\n  <b>y</b></pre>", "```\n# x\n  y\n```"],
    ["text that looks like a heading", "<p># 1 seller", "\\# 1 seller"],
    [
      "no scripts or styles",
      '<script src="a"/><style>p{}</style><script>x</script><svg><title>i</title></svg>a',
      "a",
    ],
    [
      "merged cells",
      '<table><tr><th colspan="2">a<th>b<tr><td rowspan="2">c<td>d<td>e<tr><td>f<td>g</table>',
      "| a |  | b |\n| --- | --- | --- |\n| c | d | e |\n|  | f | g |",
    ],
    [
      "cells with unclosed tags",
      "<table><tr><td><font>a<td><font>b<tr><td><font>c<td>d</table>e",
      "| a | b |\n| --- | --- |\n| c | d |\n\ne",
    ],
    [
      "a table used for layout",
      "<table><tr><td><h1>a</h1><p>b<td>c<tr><td>d<td>e</table>",
      "# a\n\nb\n\nc\n\nd\n\ne",
    ],
  ])("gives %s", async (_, html, markdown) => {
    expect(await textOf("a.html", html)).toBe(markdown);
  });

  test("its head is metadata", async () => {
    const html =
      '<html lang="pt_br"><title> A\n b </title><meta name="Author" content="Ann"><meta name="date" content="01/02/2024"><meta name="keywords" content="x, y">';
    expect((await read("a.html", html)).metadata).toEqual({
      title: "A b",
      creators: ["Ann"],
      subjects: ["x", "y"],
      language: "pt-BR",
    });
  });

  test("its declared encoding is used, unless it was saved again in another", async () => {
    const saved = (declared, body, actual) =>
      textOf("a.html", iconv.encode(`<meta charset="${declared}"><p>${body}`, actual));
    expect(await saved("koi8-r", "Да", "koi8-r")).toBe("Да");
    expect(await saved("koi8-r", "Да", "utf8")).toBe("Да");
    expect(await saved("iso-8859-1", "5 €", "windows-1252")).toBe("5 €");
    expect(await saved("utf-8", NOTE, "windows-1252")).toBe(NOTE.replace("\n\n", " "));
  });

  test("deep nesting is read up to max_depth, and refused past it", async () => {
    expect(await textOf("a.html", `${"<div>".repeat(9000)}deep`)).toBe("deep");
    await expect(read("a.html", "<div>".repeat(1e6))).rejects.toMatchObject({ code: "over_limit" });
  });
});

test.each([
  ["10<sup>6</sup> or 10<sup>-3</sup>, on the 1<sup>st</sup>", "10^6 or 10^-3, on the 1st"],
  ["<pre><div>one</div><div>two<br></div><div>three</div></pre>", "```\none\ntwo\nthree\n```"],
  ["<button>Save</button><button>Cancel</button>", "Save Cancel"],
])("what a browser shows apart in %s is not run together", async (html, expected) => {
  expect(await textOf("a.html", html)).toBe(expected);
});

test.each([
  ['a<p style="color: red; DISPLAY: none">b</p><span hidden><i>c</i></span>', "a"],
  ['Name <input value="Ann"><input type="password" value="x"><input type="hidden" value="y">', "Name Ann"],
  ['<input type="radio" value="1">No <input type="radio" checked>Yes', "No ☒ Yes"],
  ["<select><option>Oslo<option selected>Bergen</select>", "Oslo\n\n☒ Bergen"],
  ["now <del>20</del><ins>15</ins>", "now 20 15"],
  ['<div role="tabpanel" hidden>a</div><div hidden="until-found">b</div>', "a\n\nb"],
  ['<a href="a">Home</a><a href="b"><b>About</b></a>, un<a href="c">do</a>', "Home About, undo"],
])("%s gives what a reader can see", async (html, expected) => {
  expect(await textOf("a.html", html)).toBe(expected);
});
