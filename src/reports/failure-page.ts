// The files that failed, and those that were not read, a page at a time.
import type { FailedFile, UnreadFile } from "../workspace/api.js";
import type { Workspace } from "../workspace/workspace.js";
import { containing, directionOf, type Order, pageOf, type Paging } from "./paging.js";
import { failures, unreadFiles } from "./status.js";

interface ProblemPaging<Field extends string> extends Paging {
  key?: string;
  order?: Order<Field>;
}
export type FailurePaging = ProblemPaging<"key" | "code" | "since">;
export type UnreadPaging = ProblemPaging<"key" | "code">;

function problemPage<Field extends string, Problem extends Record<Field | "key", string>>(
  problems: Iterable<Problem>,
  query: ProblemPaging<Field>,
) {
  const matches = containing(query.key);
  const { by, descending } = query.order ? directionOf<Field>(query.order) : {};
  const rank = by && ((problem: Problem) => problem[by].toLowerCase());
  return pageOf(problems, query, { keep: ({ key }) => matches(key), rank, descending });
}

export function failurePage(
  workspace: Workspace,
  query: FailurePaging,
): { failures: FailedFile[]; next?: string } {
  const { items, next } = problemPage(failures(workspace, query.source), query);
  return { failures: items, next };
}

export function unreadPage(
  workspace: Workspace,
  query: UnreadPaging,
): { unread: UnreadFile[]; next?: string } {
  const { items, next } = problemPage(unreadFiles(workspace, query.source), query);
  return { unread: items, next };
}
