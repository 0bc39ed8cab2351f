import type { Node, NodeProps } from "@xyflow/react";
import { readNode } from "../data/figures";
import { exact, exactText, shortText } from "../data/format";
import type { NodeRow } from "../data/types";
import { useSelection } from "../selection";
import type { Heat, HeatMetric } from "./heat";
import type { Box } from "./scene";

export type FlowNode = Node<{
  row: NodeRow;
  state: Box["state"];
  metric: HeatMetric;
  heat: Heat;
  toggle: (path: string) => void;
}>;

export function BoxNode({ data: { row, state, metric, heat, toggle } }: NodeProps<FlowNode>) {
  const { selected } = useSelection();
  const reading = readNode(row, metric);
  const isOpen = state === "unfolded";
  return (
    <div
      className={`box ${state}`}
      data-path={row.path}
      data-heat={isOpen ? undefined : heat}
      aria-current={row.path === selected}
    >
      {state !== "leaf" && (
        <button
          className="fold nopan"
          tabIndex={-1}
          aria-label={`${isOpen ? "Fold" : "Unfold"} ${row.path}`}
          onDoubleClick={(event) => event.stopPropagation()}
          onClick={(event) => {
            event.stopPropagation();
            toggle(row.path);
          }}
        >
          {isOpen ? "−" : "+"}
        </button>
      )}
      <div className="titles" title={row.path}>
        <b>{row.name}</b>
        <small>
          {row.type}
          {row.copies !== null && row.copies !== 1 && ` × ${exact(row.copies)}`}
        </small>
      </div>
      <span className="figure" title={exactText(reading)}>
        {shortText(reading)}
      </span>
    </div>
  );
}
