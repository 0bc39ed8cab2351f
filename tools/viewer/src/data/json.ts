const longInteger = /[:,[]\s*-?\d{16,}\s*[,\]}]/;
const stringOrLongInteger = /"[^"\\]*(?:\\.[^"\\]*)*"|(?<![\d.eE+-])(-?\d{16,})(?![\d.eE])/g;

/** Parses JSON, keeping as strings of digits the integers that a double would round. */
export function parseExact<T>(text: string): T {
  const quote = (match: string, digits?: string) =>
    digits && !Number.isSafeInteger(Number(digits)) ? `"${digits}"` : match;
  return JSON.parse(longInteger.test(text) ? text.replace(stringOrLongInteger, quote) : text) as T;
}
