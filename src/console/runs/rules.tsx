import type { Run, SourceList } from "../api.js";
import { capitalised, counted, duration, number } from "../format.js";
import { Card } from "../parts/frame.js";
import { type Column, Table } from "../parts/table.js";
import { href } from "../route.js";
import { Badge } from "./run-status.js";

export type Rule = NonNullable<SourceList["rules"]>[number];

export function RuleState({ state, configured }: Rule) {
  if (state === "failed") return <Badge look="bad">Failed</Badge>;
  if (state === "current") return <Badge look="good">Up to date</Badge>;
  return <Badge look="warn">{configured ? "Behind until a run" : "Leaves with the next run"}</Badge>;
}

const Name = ({ name }: Pick<Rule, "name">) => <a href={href("rule", { id: name })}>{name}</a>;

type Result = Pick<Rule, "name" | "triples" | "violations">;

function Gave({ name, triples, violations, isCurrent }: Result & { isCurrent: boolean }) {
  if (violations === undefined) return <>{counted(triples, "triple")}</>;
  if (violations === 0) return isCurrent ? <>no violations</> : <span class="muted">not checked</span>;
  return (
    <a class="bad" href={href("rule", { id: name })}>
      {counted(violations, "violation")}
    </a>
  );
}

const NOW: Column<Rule>[] = [
  { title: "Rule", cell: Name },
  { title: "State", cell: RuleState },
  { title: "Result", cell: (rule) => <Gave {...rule} isCurrent={rule.state === "current"} /> },
];

export const Rules = ({ rules }: { rules: Rule[] }) => (
  <Card title="Rules">
    <Table label="Rules" columns={NOW} rows={rules} keyOf={({ name }) => name} />
  </Card>
);

const IN_RUN: Column<NonNullable<Run["rules"]>[string] & { name: string }>[] = [
  { title: "Rule", cell: Name },
  {
    title: "In this run",
    cell: ({ status }) => (
      <Badge look={status === "failed" ? "bad" : ""}>
        {status === "executed" ? "Ran" : capitalised(status)}
      </Badge>
    ),
  },
  { title: "Result", cell: (rule) => <Gave {...rule} isCurrent={rule.status !== "failed"} /> },
  {
    title: "Triples",
    look: "numeric optional",
    cell: (rule) => `+${number(rule.added)} −${number(rule.removed)}`,
  },
  { title: "Took", look: "numeric optional", cell: ({ ms }) => duration(ms) },
];

export function RulesOfRun({ run }: { run: Run }) {
  const rules = Object.entries(run.rules ?? {}).map(([name, counts]) => ({ name, ...counts }));
  if (rules.length === 0) return null;
  return (
    <Card title="Rules">
      <Table label="Rules" columns={IN_RUN} rows={rules} keyOf={({ name }) => name} />
    </Card>
  );
}
