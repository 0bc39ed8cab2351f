import { Activity, useState, type KeyboardEvent, type ReactNode } from "react";
import { exact } from "../data/format";

interface Tab {
  name: string;
  count?: number;
  content: ReactNode;
}

export function Tabs({ tabs }: { tabs: Tab[] }) {
  const [current, setCurrent] = useState(0);

  function onKeyDown(event: KeyboardEvent) {
    const step = { ArrowRight: 1, ArrowLeft: tabs.length - 1 }[event.key];
    if (!step) return;
    const next = (current + step) % tabs.length;
    setCurrent(next);
    event.currentTarget.querySelectorAll("button")[next]?.focus();
  }

  return (
    <section className="panel tabs">
      <div role="tablist" onKeyDown={onKeyDown}>
        {tabs.map(({ name, count }, index) => (
          <button
            key={name}
            role="tab"
            aria-selected={index === current}
            tabIndex={index === current ? 0 : -1}
            onClick={() => setCurrent(index)}
          >
            {name} {!!count && <span className="count">{exact(count)}</span>}
          </button>
        ))}
      </div>
      {tabs.map(({ name, content }, index) => (
        // A hidden tab keeps its filter and its order, and is updated only after the visible ones.
        <Activity key={name} mode={index === current ? "visible" : "hidden"}>
          <div role="tabpanel" aria-label={name}>
            {content}
          </div>
        </Activity>
      ))}
    </section>
  );
}
