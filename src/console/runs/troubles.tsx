// What is wrong with a source as a whole, and what can be done about it here.
import { api, type Source } from "../api.js";
import { capitalised, counted } from "../format.js";
import { Action } from "../parts/action.js";
import { Notice, Time } from "../parts/frame.js";

interface Props {
  source: Source;
  onStarted: () => void;
}

export function LastAttempt({ source: { name, last_error: error, running } }: Pick<Props, "source">) {
  if (!error || running) return null;
  return (
    <Notice look="bad" role="alert">
      The last attempt to run <b>{name}</b>, <Time iso={error.at} />, failed. {capitalised(error.message)}
    </Notice>
  );
}

export function HeldRemovals({ source: { name, stale, runnable, running, last_run }, onStarted }: Props) {
  const held = stale.find(({ reason }) => reason === "held_removal")?.objects;
  if (!held) return null;
  // The rest of the message gives the flag that the button stands for.
  const cause =
    last_run?.error?.code === "mass_removal" &&
    last_run.error.message.replace(/, so nothing was retracted\..*/s, "");
  const confirm = runnable && !running && (
    <Action
      icon="check"
      needs="run"
      label={`Confirm the removal from ${name}`}
      act={() => api.confirmRemovals(name, held).finally(onStarted)}
    >
      Confirm the removal
    </Action>
  );
  return (
    <Notice look="warn" action={confirm}>
      {counted(held, "object")} of <b>{name}</b> went missing at once, which may be a mistake, so the graph
      still has them. {cause && <strong>The run found that {cause}. </strong>}If they were moved or removed on
      purpose, confirm it. If not, put them back.
    </Notice>
  );
}

/** For these, the message gives a command that the source's own button stands for. */
const CURED_BY_A_RUN = new Set(["settings_changed", "unresolved"]);

/** Where the graph holds what a clean run would not. A run is about to change that. */
export const Stale = ({ source: { stale, running, runnable } }: Pick<Props, "source">) => (
  <>
    {stale
      .filter(({ reason }) => reason !== "held_removal" && !running)
      .map(({ reason, message }) => (
        <Notice key={reason} look="warn">
          {CURED_BY_A_RUN.has(reason)
            ? message.replace(/Run "[^"]*"\.$/, runnable ? "The next run mends this." : "")
            : message}
        </Notice>
      ))}
  </>
);
