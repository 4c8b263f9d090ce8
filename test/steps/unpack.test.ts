// What the unpack step lists. test/run/members.test.ts has what becomes of the members.
import { execFileSync } from "node:child_process";
import { createHash, randomBytes } from "node:crypto";
import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { describe, expect, it } from "vitest";
import { TYPES } from "../../src/steps/media-type/names.js";
import { listMembers } from "../../src/steps/unpack/list.js";
import { mailOf, zipOf } from "../support/containers.js";
import { scratch } from "../support/scratch.js";
import { ole } from "./documents.js";

const LIMITS = { depth: 8, members: 100, bytes: 10_000_000 };

async function list(mediaType: string, content: Buffer | string, limits = {}, extension = "") {
  const unread = [];
  const container = { mediaType, content: Buffer.from(content) };
  const members = await listMembers(container, extension, { ...LIMITS, ...limits }, (each) =>
    unread.push(each),
  );
  return { members, unread, names: members.map(({ name }) => name) };
}

const LONG = `${"long folder/".repeat(12)}é.csv`;
const FILES = { "a.txt": "hello", empty: "", [LONG]: "a,b\n1,2\n", "big.bin": randomBytes(300_000) };

function tarOf(...flags: string[]): Buffer {
  const dir = scratch({ ...FILES, "._a.txt": "finder" });
  symlinkSync("/etc/hostname", join(dir, "link"));
  const path = join(scratch(), "out");
  execFileSync("tar", [...flags, "-cf", path, "-C", dir, "."]);
  return readFileSync(path);
}

const hashOf = (data) => createHash("sha256").update(data).digest("hex");
const hashes = (members) => Object.fromEntries(members.map(({ name, sha256 }) => [name, sha256]));
const HASHES = Object.fromEntries(Object.entries(FILES).map(([name, data]) => [name, hashOf(data)]));

describe("TAR", () => {
  it.each([
    [TYPES.tar, "--format=gnu"],
    [TYPES.tar, "--format=pax"],
    [TYPES.tar, "--format=ustar"],
    [TYPES.gz, "-z"],
  ])("%s from tar %s gives each file, and does not follow a link", async (mediaType, flag) => {
    const { members, unread } = await list(mediaType, tarOf(flag));
    expect(hashes(members)).toEqual(HASHES);
    expect(unread).toMatchObject([{ name: "link", code: "link" }]);
  });

  it("one that is cut short, or damaged in a header, gives nothing", async () => {
    const [tar, tgz] = [tarOf(), tarOf("-z")];
    const corrupt = { code: "corrupt", permanent: true };
    await expect(list(TYPES.tar, tar.subarray(0, 150_000))).rejects.toMatchObject(corrupt);
    await expect(list(TYPES.gz, tgz.subarray(0, 150_000))).rejects.toMatchObject(corrupt);
    await expect(list(TYPES.gz, tgz.subarray(0, -4))).rejects.toMatchObject(corrupt);
    await expect(list(TYPES.tar, Buffer.from(tar).fill(1, 520, 530))).rejects.toMatchObject(corrupt);
  });

  it("one that is cut between two members says so", async () => {
    expect((await list(TYPES.tar, tarOf().subarray(0, 512))).unread).toMatchObject([{ code: "cut_short" }]);
  });
});

describe("ZIP", () => {
  it("gives each file with its type, and no folder", async () => {
    const { members } = await list(TYPES.zip, zipOf({ ...FILES, "folder/": "", "__MACOSX/._a.txt": "x" }));
    expect(hashes(members)).toEqual(HASHES);
    expect(members.map(({ mediaType }) => mediaType)).toEqual([
      TYPES.txt,
      "application/octet-stream",
      TYPES.csv,
      "application/octet-stream",
    ]);
  });

  it("a name is only text", async () => {
    const names = ["../../x.txt", "/etc/y.txt", "dir\\z.txt", 'a"<>\n.txt', "n".repeat(5000)];
    const found = await list(TYPES.zip, zipOf(Object.fromEntries(names.map((name) => [name, name]))));
    expect(found.names.slice(0, 4)).toEqual(["../../x.txt", "etc/y.txt", "dir/z.txt", 'a"<>\n.txt']);
    expect(found.names[4]).toHaveLength(1023);
  });

  it("a damaged member costs only itself", async () => {
    const zip = zipOf({ "a.txt": "first member", "b.txt": "second" }, 0);
    zip.write("F", zip.indexOf("first"));
    const { names, unread } = await list(TYPES.zip, zip);
    expect(names).toEqual(["b.txt"]);
    expect(unread).toMatchObject([{ part: "member 1", name: "a.txt", code: "corrupt" }]);
  });

  it("a member is held to the size that it states", async () => {
    const zip = zipOf({ "zeros.bin": Buffer.alloc(5_000_000) });
    zip.writeUInt32LE(10, zip.indexOf("PK\x01\x02") + 24);
    expect((await list(TYPES.zip, zip)).unread).toMatchObject([{ code: "corrupt" }]);
  });

  it("an encrypted member is reported", async () => {
    const zip = zipOf({ "a.txt": "x".repeat(100) });
    zip[zip.indexOf("PK\x01\x02") + 8] |= 1;
    expect((await list(TYPES.zip, zip)).unread).toMatchObject([{ code: "encrypted" }]);
  });
});

it("a gzip file has one member, whose type follows from the name", async () => {
  const twoParts = Buffer.concat([gzipSync("a,b\n"), gzipSync("1,2\n")]);
  expect((await list(TYPES.gz, twoParts, {}, ".csv")).members).toEqual([
    { name: "", position: 1, sha256: hashOf("a,b\n1,2\n"), size: 8, mediaType: TYPES.csv },
  ]);
});

it("an e-mail gives its attachments, and those of attached messages", async () => {
  const inner = mailOf("Inner", { "t.json": '{"a":1}' });
  const { members } = await list(TYPES.eml, mailOf("Outer", { "t.csv": "a,b\n1,2", "fwd.eml": inner }));
  expect(members.map(({ name, hasText }) => [name, hasText])).toEqual([
    ["t.csv", true],
    ["fwd.eml/t.json", undefined],
  ]);
});

it("an attached table is read in the charset that its e-mail states", async () => {
  const mail = mailOf("Hello", { "t.csv": Buffer.from("a\n\xa9\xbb", "latin1") });
  const stated = mail.replace("application/octet-stream", "text/csv; charset=iso-8859-2");
  expect((await list(TYPES.eml, stated)).members).toMatchObject([{ sha256: hashOf("a\nŠť") }]);
});

it("an Outlook message gives its attachments", async () => {
  const attachment = "/__attach_version1.0_#00000000/__substg1.0_";
  const message = ole({
    "/__properties_version1.0": Buffer.alloc(32),
    "/__substg1.0_0037001F": Buffer.from("Figures", "utf16le"),
    [`${attachment}3707001F`]: Buffer.from("t.zip", "utf16le"),
    [`${attachment}37010102`]: zipOf({ "a.txt": "a" }),
  });
  expect((await list(TYPES.msg, message)).members).toMatchObject([{ name: "t.zip", mediaType: TYPES.zip }]);
});

it.each([
  ["max_members", TYPES.zip, () => zipOf(FILES), { members: 3 }],
  ["max_members", TYPES.tar, () => tarOf(), { members: 3 }],
  ["max_unpacked_size", TYPES.zip, () => zipOf(FILES), { bytes: 1000 }],
  ["max_unpacked_size", TYPES.tar, () => tarOf(), { bytes: 1000 }],
  ["max_unpacked_size", TYPES.gz, () => gzipSync(Buffer.alloc(2_000_000)), { bytes: 1_000_000 }],
])("past %s, %s is refused", async (param, mediaType, content, limits) => {
  await expect(list(mediaType, content(), limits)).rejects.toMatchObject({
    code: "over_limit",
    message: expect.stringContaining(param),
  });
});
