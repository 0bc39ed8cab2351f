import { readTotal } from "../data/figures";
import { exact, short } from "../data/format";
import type { Report, Verdict } from "../data/types";

function advice({ largestBatch, longestContext, fits }: Verdict): string {
  if (largestBatch === null) return "";
  if (largestBatch !== 0) return `The largest batch that fits is ${exact(largestBatch)}.`;
  return `No batch fits${!fits && longestContext ? `; a context of ${exact(longestContext)} would` : ""}.`;
}

export function Budget({ report }: { report: Report }) {
  const { budget } = report;
  if (!budget) return null;
  const limit = `the budget of ${short(budget.bytes, "bytes")}`;
  return (
    <div className="budget" role="status">
      {(["infer", "train"] as const).map((mode) => {
        const { fits, excessBytes } = budget[mode];
        const isBound = readTotal(report, `memory.${mode}.perGpu.total`, "bytes").value === null;
        const excess = `${isBound ? "at least " : ""}${short(excessBytes ?? 0, "bytes")}`;
        return (
          <p key={mode} data-mode={mode} className={`banner ${fits ? "good" : fits === null ? "" : "warning"}`}>
            <b>
              {mode === "infer" ? "Inference" : "Training"}{" "}
              {fits ? `fits ${limit}` : fits === null ? `may not fit ${limit}` : `is ${excess} over ${limit}`}.
            </b>{" "}
            {fits === null ? "Part of its memory is unknown." : advice(budget[mode])}
          </p>
        );
      })}
    </div>
  );
}
