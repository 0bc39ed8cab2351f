import type { Figure } from "../data/types";

export const heatMetrics = ["params", "macs", "outputBytes"] as const;
export type HeatMetric = (typeof heatMetrics)[number];

/** The colours are in theme.css. They are ordered by lightness, so they need no sense of hue. */
export const heatSteps = [0, 1, 2, 3, 4, 5] as const;
export type Heat = "unknown" | "zero" | number;

/** A square-root scale: the hot spots stand out, and the middle of the range still shows. */
export function heatOf(value: Figure, most: Figure): Heat {
  if (value === null) return "unknown";
  if (value === 0) return "zero";
  const step = Math.floor(Math.sqrt(Number(value) / Number(most)) * heatSteps.length);
  return Math.min(step, heatSteps.length - 1);
}
