import { foldText } from "../../fold.js";
import { Answers } from "./answers.js";
import { Archives } from "./archives.js";
import { ChangeLog } from "../graph/change-log.js";
import type { Database } from "../database.js";
import { Departures } from "../history/departures.js";
import { FileList } from "./file-list.js";
import { History } from "../history/history.js";
import { Members } from "./members.js";
import { Objects } from "./objects.js";
import { Origins } from "./origins.js";
import { OutputRows } from "./outputs.js";
import { Readings } from "./readings.js";
import { Resolution } from "./resolution.js";
import { Results } from "./results.js";
import { Rules } from "./rules.js";
import { Runs } from "./runs.js";
import { Sources } from "./sources.js";
import { Stalls } from "./stalls.js";
import { UnreadFiles } from "./unread.js";
import { UnsettledKeys } from "./unsettled-keys.js";

/** The ledger's tables, in groups. */
export class Tables {
  readonly sources: Sources;
  readonly objects: Objects;
  readonly members: Members;
  readonly fileList: FileList;
  readonly stalls: Stalls;
  readonly results: Results;
  readonly answers: Answers;
  readonly runs: Runs;
  readonly rules: Rules;
  readonly readings: Readings;
  readonly archives: Archives;
  readonly origins: Origins;
  readonly unsettled: UnsettledKeys;
  readonly unread: UnreadFiles;
  readonly resolution: Resolution;
  readonly outputs: OutputRows;
  readonly log: ChangeLog;
  readonly history: History;
  readonly departures: Departures;

  constructor(readonly db: Database) {
    db.sqlite.function("fold_key", { deterministic: true }, foldText);
    this.sources = new Sources(db);
    this.objects = new Objects(db);
    this.members = new Members(db);
    this.fileList = new FileList(db);
    this.stalls = new Stalls(db);
    this.answers = new Answers(db);
    this.results = new Results(db, this.answers);
    this.runs = new Runs(db);
    this.rules = new Rules(db);
    this.readings = new Readings(db);
    this.archives = new Archives(db);
    this.origins = new Origins(db, this.archives);
    this.unsettled = new UnsettledKeys(db);
    this.unread = new UnreadFiles(db);
    this.resolution = new Resolution(db);
    this.outputs = new OutputRows(db);
    this.log = new ChangeLog(db);
    this.history = new History(db);
    this.departures = new Departures(db);
  }

  /** The quads in all graphs, and the characters that they take as N-Quads. */
  size(): { quads: number; chars: number } {
    return this.db.get("SELECT quads, chars FROM ledger")!;
  }

  /** Whether the graph has counted quads other than those about runs, pipelines and steps. */
  hasImportsIn(graph: string): boolean {
    const sql = `SELECT 1 FROM shared WHERE graph_id = (SELECT id FROM graphs WHERE iri = ?)
      AND NOT (triple GLOB '<urn:quadmill:run:*' OR triple GLOB '<urn:quadmill:pipeline:*' OR triple GLOB '<urn:uuid:*')`;
    return this.db.value(sql, graph) !== undefined;
  }

  /** Whether the graph has our own File for this hash. */
  hasFile(graph: string, sha256: string): boolean {
    const sql = "SELECT 1 FROM files WHERE graph_id = (SELECT id FROM graphs WHERE iri = ?) AND sha256 = ?";
    return this.db.value(sql, graph, sha256) !== undefined;
  }
}
