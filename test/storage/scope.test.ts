import { expect, test } from "vitest";
import { connectorOf, displayPath, rootOf } from "../../src/storage/open.js";
import { inScope } from "../../src/storage/scope.js";
import { scopeOf } from "./calls.js";

const admitted = (scope, keys: string[], root = "file:///data/") =>
  keys.filter(inScope(scopeOf(scope), connectorOf(root)));

test.for([
  [
    "*.pdf",
    ["a.pdf", "x/y/a.pdf", "line\nbreak/a.pdf"],
    ["a.pdf.txt", "a.PDF", ".a.pdf", "node_modules/a.pdf"],
  ],
  ["/*.pdf", ["a.pdf"], ["x/a.pdf"]],
  ["./x/*.pdf", ["x/a.pdf"], ["x/y/a.pdf", "z/x/a.pdf"]],
  ["**/*.{md,txt}", ["a.md", "x/y/a.txt", "a\nb/c\nd.md"], ["a.pdf", "x/.git/a.md"]],
  ["reports", ["reports", "reports/a", "x/reports/y/a"], ["reports2/a", "reports/.a"]],
  ["reports/", ["reports/a"], ["reports"]],
  ["scan (1)*", ["scan (1).pdf"], ["scan 1.pdf"]],
  ["[draft] a.md", ["[draft] a.md"], ["a.md"]],
  ["caf\u00e9/*", ["caf\u00e9/a", "cafe\u0301/a"], ["cafe/a"]],
  [".env", [".env", "x/.env"], [".git/.env"]],
  [".github/**", [".github/a/b.yml"], [".github/.secret"]],
  ["node_modules/x/*.md", ["node_modules/x/a.md"], ["node_modules/y/a.md"]],
  [".*", [".a", ".b/c"], [".keep", ".quadmill/a", "x/.quadmill-held/a", ".quadmill-tmp/a"]],
] as [string, string[], string[]][])("include %j", ([pattern, yes, no]) => {
  expect(admitted({ include: [pattern] }, [...yes, ...no])).toEqual(yes);
});

test("exclude wins over include, and covers all below a folder", () => {
  const keys = ["a.pdf", "old/a.pdf", "x/old/.b/a.pdf", "x/a.tmp.pdf"];
  expect(admitted({ include: ["*.pdf"], exclude: ["old", "*.tmp.*"] }, keys, "s3://b/")).toEqual(["a.pdf"]);
});

test("S3 hides only markers, .keep and our own folders", () => {
  const listed = [".env", "node_modules/a", "a//b", "/a", "../a"];
  const keys = [...listed, "", "x/", "x/.keep", "x/.quadmill/a"];
  expect(admitted({}, keys, "s3://b/")).toEqual(listed);
});

test("`without` leaves out a folder, and not its namesakes", () => {
  expect(admitted({ without: ["out/"] }, ["out/a", "out2/a", "out", "x/out/a"])).toEqual([
    "out2/a",
    "out",
    "x/out/a",
  ]);
});

test("a root is an IRI, and shows as it was typed", () => {
  const root = rootOf("s3://lake/a b/100%#?");
  expect(root).toBe("s3://lake/a%20b/100%25%23%3F/");
  expect(displayPath(root, "c%20.pdf")).toBe("s3://lake/a b/100%#?/c%20.pdf");
  expect([rootOf("s3://lake"), rootOf("/")]).toEqual(["s3://lake/", "file:///"]);
  expect(() => rootOf("s3://key:hunter2@host/x")).toThrow(/^(?!.*hunter2).*s3:\/\/bucket\/prefix/);
});
