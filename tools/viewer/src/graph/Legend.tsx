import { metrics } from "../data/figures";
import { short } from "../data/format";
import type { Figure } from "../data/types";
import { heatSteps, type HeatMetric } from "./heat";

export function Legend({ metric, most }: { metric: HeatMetric; most: Figure }) {
  const { label, unit } = metrics[metric];
  return (
    <div className="legend" role="group" aria-label="Legend">
      <b>{label}</b>
      <i data-heat="zero" /> zero
      <span className="ramp" title="A square-root scale, up to the largest node in the graph as it is folded">
        {heatSteps.map((step) => (
          <i key={step} data-heat={step} />
        ))}
      </span>
      up to {short(most ?? 0, unit)}
      <i data-heat="unknown" /> unknown
    </div>
  );
}
