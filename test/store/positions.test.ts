import { readFileSync, writeFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import Sqlite from "better-sqlite3";
import { expect, onTestFinished, test } from "vitest";
import { ledgerPath } from "../../src/ledger/database.js";
import { Ledger } from "../../src/ledger/ledger.js";
import { scratch } from "../support/scratch.js";

const FORMAT_1 = new URL("../ledger/formats/1/ledger.sqlite.gz", import.meta.url);

test.each([2, null])("an upgrade from format 1 keeps the store's position %s", (published) => {
  const dataDir = scratch();
  writeFileSync(ledgerPath(dataDir), gunzipSync(readFileSync(FORMAT_1)));
  new Sqlite(ledgerPath(dataDir)).exec(`UPDATE ledger SET published = ${published}`).close();
  const ledger = Ledger.open(dataDir);
  onTestFinished(() => ledger.close());
  expect(ledger.log.positionOf("store")).toBe(published ?? undefined);
});
