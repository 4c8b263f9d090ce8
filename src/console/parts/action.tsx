import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { type Permission, useMay } from "../access.js";
import { capitalised } from "../format.js";
import { Icon, type IconName } from "./icon.js";

interface Props {
  icon: IconName;
  primary?: boolean;
  /** Its accessible name, for when the visible text makes sense only beside its neighbours. */
  label?: string;
  /** For a token without it, the button gives way to a note. */
  needs?: Exclude<Permission, "read">;
  /** May resolve to a few words on what happened. */
  act: () => Promise<string | void>;
  children: ComponentChildren;
}

const REFUSED = { run: "Your token may not start runs", download: "Your token may not download" };

/** A button whose work takes a while and may fail. The outcome shows beside it. */
export function Action({ icon, primary, label, needs, act, children }: Props) {
  const [state, setState] = useState<{ busy?: boolean; said?: string; failed?: boolean }>({});

  if (!useMay(needs)) return <span class="action muted">{REFUSED[needs!]}</span>;

  async function press() {
    // Not `disabled`, which would take the keyboard's focus away.
    if (state.busy) return;
    setState({ busy: true });
    try {
      const done = { said: (await act()) ?? undefined };
      setState(done);
      setTimeout(() => setState((now) => (now === done ? {} : now)), 4000);
    } catch (error) {
      setState({ said: capitalised((error as Error).message), failed: true });
    }
  }

  return (
    <span class="action">
      <span role="status" class={state.failed ? "bad" : "muted"}>
        {state.said}
      </span>
      <button
        class={primary ? "primary" : ""}
        aria-label={label}
        aria-disabled={state.busy}
        onClick={() => void press()}
      >
        <Icon name={icon} />
        {children}
      </button>
    </span>
  );
}
