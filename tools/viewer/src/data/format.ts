import type { Count, Figure } from "./types";

export type Unit = "count" | "operations" | "bytes";

/** A figure, with the part of it that is known when the whole is not. */
export interface Reading {
  value: Figure;
  bound: Figure;
  unit: Unit;
}

const scales = {
  count: { base: 1000, suffixes: ["", "K", "M", "B", "T"] },
  operations: { base: 1000, suffixes: ["", "K", "M", "G", "T", "P", "E", "Z", "Y"] },
  bytes: { base: 1024, suffixes: ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB", "ZiB", "YiB"] },
};

export function short(value: Count, unit: Unit): string {
  const { base, suffixes } = scales[unit];
  let scaled = Number(value);
  let step = 0;
  for (; scaled >= base && step < suffixes.length - 1; ++step) scaled /= base;
  if (scaled >= 1e6) return `${Number(value).toExponential(2)} ${suffixes[0]}`.trim();
  const isWhole = step === 0 && Number.isInteger(scaled);
  return `${scaled.toFixed(isWhole ? 0 : scaled < 100 ? 2 : 1)} ${suffixes[step]}`.trim();
}

/** Every digit, in groups of three. */
export function exact(value: Count): string {
  return String(value).replace(/^\d+/, (digits) => digits.replace(/\B(?=(\d{3})+$)/g, ","));
}

function describe({ value, bound }: Reading, print: (count: Count) => string): string {
  if (value !== null) return print(value);
  return bound ? `≥ ${print(bound)}` : "unknown";
}

export function shortText(reading: Reading): string {
  return describe(reading, (count) => short(count, reading.unit));
}

export function exactText(reading: Reading): string {
  return describe(reading, (count) => exact(count) + (reading.unit === "bytes" ? " bytes" : ""));
}

/** A shape, a parameter or an assumption, as it would be written in a formula. */
export function plain(value: unknown): string {
  if (value === null || value === undefined) return "unknown";
  if (Array.isArray(value)) return `[${value.map(plain).join(", ")}]`;
  return typeof value === "object" ? JSON.stringify(value) : String(value);
}
