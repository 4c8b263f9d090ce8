import type { ComponentChildren } from "preact";
import type { Run } from "../api.js";

export const Cause = ({
  problem,
  children,
}: {
  problem: Run["errors"][number];
  children?: ComponentChildren;
}) => (
  <li class="cause">
    <div>
      <strong>
        <bdi>{problem.key ?? "The run as a whole"}</bdi>
      </strong>
      {problem.step && <span class="tag">step {problem.step}</span>}
      <code class="tag">{problem.code}</code>
    </div>
    <p>{problem.message}</p>
    {children && <p class="muted">{children}</p>}
  </li>
);
