import type { ComponentChildren } from "preact";
import type { Run } from "../api.js";

interface Props {
  problem: Run["errors"][number];
  /** Where its key leads. */
  link?: string;
  children?: ComponentChildren;
}

export const Cause = ({ problem, link, children }: Props) => (
  <li class="cause">
    <div>
      <strong>
        {problem.key === null ? (
          "The run as a whole"
        ) : (
          <a href={link}>
            <bdi>{problem.key}</bdi>
          </a>
        )}
      </strong>
      {problem.step && <span class="tag">step {problem.step}</span>}
      <code class="tag">{problem.code}</code>
    </div>
    <p>{problem.message}</p>
    {children && <p class="muted">{children}</p>}
  </li>
);
