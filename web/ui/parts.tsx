import type { ComponentChildren, VNode } from "preact";
import { percent, stateName } from "./format.js";

interface Parent {
  readonly children?: ComponentChildren;
}

export function Card({ title, aside, children }: Parent & { title: string; aside?: ComponentChildren }): VNode {
  return (
    <section class="card" aria-label={title}>
      <header>
        <h2>{title}</h2>
        {aside}
      </header>
      {children}
    </section>
  );
}

export function Empty({ children }: Parent): VNode {
  return <p class="empty">{children}</p>;
}

export function Notice({ tone, children }: Parent & { tone: "good" | "warning" | "bad" }): VNode {
  return (
    <p class={`notice ${tone}`} role={tone === "bad" ? "alert" : "status"}>
      {children}
    </p>
  );
}

export function Badge({ state }: { state: string }): VNode {
  return (
    <span class="badge" data-state={state.toUpperCase()}>
      {stateName(state)}
    </span>
  );
}

export type Fact = readonly [label: string, value: ComponentChildren];

/** As `tiles` they head a page. */
export function Facts({ facts, look = "inline" }: { facts: readonly Fact[]; look?: "inline" | "tiles" }): VNode {
  return (
    <dl class={`facts ${look}`}>
      {facts.map(([label, value]) => (
        <div key={label}>
          <dt>{label}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

export function Meter({ share, kind }: { share: number | null; kind: "busy" | "pressure" }): VNode {
  return (
    <span class={`meter ${kind}`}>
      <span class="track">
        <span style={{ width: `${(share ?? 0) * 100}%` }} />
      </span>
      <span>{percent(share)}</span>
    </span>
  );
}

/** A bar with a part for each state. */
export function TaskBar({ counts }: { counts: Readonly<Record<string, number>> }): VNode {
  const parts = Object.entries(counts).sort();
  return (
    <span class="task-bar" title={parts.map(([state, tasks]) => `${tasks} ${state.toLowerCase()}`).join(", ")}>
      {parts.map(([state, tasks]) => (
        <span key={state} data-state={state} style={{ flexGrow: tasks }}>
          {tasks}
        </span>
      ))}
    </span>
  );
}

export function Legend({ entries }: { entries: readonly (readonly [look: string, label: string])[] }): VNode {
  return (
    <ul class="legend">
      {entries.map(([look, label]) => (
        <li key={look}>
          <span class={`swatch ${look}`} />
          {label}
        </li>
      ))}
    </ul>
  );
}
