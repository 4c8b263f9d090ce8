import type { SourceList } from "../api.js";
import { counted, duration } from "../format.js";
import { Card } from "../parts/frame.js";
import { type Column, Table } from "../parts/table.js";
import { Badge } from "./run-status.js";

type Output = NonNullable<SourceList["outputs"]>[number];

const STATES = {
  current: ["Up to date", "good"],
  behind: ["Behind", "warn"],
  unfilled: ["Not filled yet", "warn"],
  failed: ["Failed", "bad"],
} as const;

const COLUMNS: Column<Output>[] = [
  {
    title: "Output",
    cell: ({ name, type, required }) => (
      <>
        <strong>{name}</strong> <span class="tag">{type}</span>{" "}
        {required && <span class="tag">required</span>}
      </>
    ),
  },
  { title: "State", cell: ({ state }) => <Badge look={STATES[state][1]}>{STATES[state][0]}</Badge> },
  {
    title: "Waiting",
    cell: ({ backlog, lag_seconds }) =>
      backlog > 0
        ? `${counted(backlog, "change")}, the oldest for ${duration(lag_seconds * 1000)}`
        : "nothing",
  },
];

export const Outputs = ({ outputs }: { outputs: Output[] }) => (
  <Card
    title="Outputs"
    aside={outputs.some(({ state }) => state !== "current") && "The daemon sends what waits every 30 seconds"}
  >
    <Table label="Outputs" columns={COLUMNS} rows={outputs} keyOf={({ name }) => name} />
  </Card>
);
