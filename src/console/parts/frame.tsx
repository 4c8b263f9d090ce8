// What every page is made of.
import type { ComponentChildren } from "preact";
import { useEffect } from "preact/hooks";
import { capitalised, fullTime, relativeTime } from "../format.js";
import type { Load } from "../use-load.js";
import { Icon, type IconName } from "./icon.js";

interface Parent {
  children?: ComponentChildren;
}

/** Its children are the page's actions. */
export function Heading(
  props: Parent & { title: string; above?: ComponentChildren; below?: ComponentChildren },
) {
  useEffect(() => void (document.title = `${props.title} · Quadmill`), [props.title]);
  return (
    <header class="heading">
      <div>
        {props.above && <div class="above">{props.above}</div>}
        <h1 dir="auto">{props.title}</h1>
        {props.below && <div class="below">{props.below}</div>}
      </div>
      {props.children && <div class="actions">{props.children}</div>}
    </header>
  );
}

export const Card = ({ title, aside, children }: Parent & { title: string; aside?: ComponentChildren }) => (
  <section class="card" aria-label={title}>
    <header>
      <h2>{title}</h2>
      {aside && <div class="aside">{aside}</div>}
    </header>
    {children}
  </section>
);

export const Empty = ({ icon, title, children }: Parent & { icon: IconName; title: string }) => (
  <div class="empty">
    <Icon name={icon} />
    <strong>{title}</strong>
    <p>{children}</p>
  </div>
);

export const Notice = (
  props: Parent & { look: "warn" | "bad"; role?: "alert" | "note"; action?: ComponentChildren },
) => (
  <div class={`notice ${props.look}`} role={props.role}>
    <Icon name="failures" />
    <span>{props.children}</span>
    {props.action}
  </div>
);

export const Problem = ({ error, children }: Parent & { error: Error }) => (
  <Notice look="bad" role="alert" action={children}>
    {capitalised(error.message)}
  </Notice>
);

export function Loaded<T>({ load, children }: { load: Load<T>; children: (data: T) => ComponentChildren }) {
  const { data, error, reload } = load;
  return (
    <>
      {error && (
        <Problem error={error}>
          <button onClick={reload}>Try again</button>
        </Problem>
      )}
      {data !== undefined
        ? children(data)
        : !error && <div class="loading" role="status" aria-label="Loading" />}
    </>
  );
}

/** A keyboard can scroll only what it can focus. */
export const Wide = ({ label, children }: Parent & { label: string }) => (
  <div class="wide" role="group" aria-label={label} tabIndex={0}>
    {children}
  </div>
);

export const Time = ({ iso }: { iso: string }) => (
  <time dateTime={iso} title={fullTime(iso)}>
    {relativeTime(iso)}
  </time>
);

export const Figure = ({ label, children }: Parent & { label: string }) => (
  <div class="figure">
    <dt>{label}</dt>
    <dd>{children}</dd>
  </div>
);
