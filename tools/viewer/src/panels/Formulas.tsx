import { symbolsIn } from "../data/figures";
import { exactText, plain, type Reading } from "../data/format";
import type { Report } from "../data/types";

export interface FormulaRow {
  label: string;
  reading: Reading;
  formula?: string;
}

export function Values({ entries }: { entries: [string, unknown][] }) {
  return (
    <p className="values">
      {entries.map(([name, value]) => (
        <code key={name}>
          {name} = {plain(value)}
        </code>
      ))}
    </p>
  );
}

/** Figures in full, each with its closed form, and then the values of the symbols in those forms. */
export function Formulas({ rows, report }: { rows: FormulaRow[]; report: Report }) {
  return (
    <>
      <table className="formulas">
        <tbody>
          {rows.map(({ label, reading, formula }) => (
            <tr key={label}>
              <th>{label}</th>
              <td className={reading.value === null ? "number unknown" : "number"}>{exactText(reading)}</td>
              <td>{formula && formula !== String(reading.value) && <code>{formula}</code>}</td>
            </tr>
          ))}
        </tbody>
      </table>
      <Values entries={symbolsIn(report, rows.map(({ formula }) => formula).join(" "))} />
    </>
  );
}
