import { ReactFlowProvider } from "@xyflow/react";
import { memo, useCallback, useMemo, useState } from "react";
import { ancestorsOf, treeOf } from "./data/tree";
import type { View } from "./data/types";
import { GraphPanel } from "./graph/GraphPanel";
import { Assumptions } from "./panels/Assumptions";
import { Detail } from "./panels/Detail";
import { Findings, mergeUnresolved } from "./panels/Findings";
import { Memory } from "./panels/Memory";
import { NodeTable } from "./panels/NodeTable";
import { Tabs } from "./panels/Tabs";
import { SelectionContext } from "./selection";

/** The graph and the panels beside it, which share one selection. */
export const Workbench = memo(function Workbench({ view: { report, graph } }: { view: View }) {
  const tree = useMemo(() => treeOf(graph), [graph]);
  const rows = useMemo(() => new Map(report.nodes.map((row) => [row.path, row])), [report]);
  const [unfolded, setUnfolded] = useState<ReadonlySet<string>>(new Set());
  // A new object each time, so that choosing a node again brings it back into view.
  const [choice, setChoice] = useState<{ path: string }>();

  const select = useCallback((path: string | undefined) => {
    setChoice(path ? { path } : undefined);
    const around = ancestorsOf(path ?? "");
    setUnfolded((before) => (around.every((group) => before.has(group)) ? before : new Set([...before, ...around])));
  }, []);
  const selected = choice && rows.has(choice.path) ? choice.path : undefined;
  const selection = useMemo(() => ({ rows, selected, select }), [rows, selected, select]);

  return (
    <SelectionContext value={selection}>
      <main onKeyDown={(event) => event.key === "Escape" && select(undefined)}>
        <ReactFlowProvider>
          <GraphPanel tree={tree} unfolded={unfolded} setUnfolded={setUnfolded} reveal={choice} />
        </ReactFlowProvider>
        <Tabs
          tabs={[
            { name: "Nodes", count: report.nodes.length, content: <NodeTable nodes={report.nodes} /> },
            { name: "Memory", content: <Memory report={report} /> },
            {
              name: "Findings",
              count: report.findings.length + mergeUnresolved(report.unresolved).length,
              content: <Findings report={report} />,
            },
            { name: "Assumptions", count: report.assumptions.length, content: <Assumptions report={report} /> },
          ]}
        />
        <Detail report={report} />
      </main>
    </SelectionContext>
  );
});
