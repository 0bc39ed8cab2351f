import { plain } from "../data/format";
import type { Report } from "../data/types";

export function Assumptions({ report }: { report: Report }) {
  return (
    <div className="scroll" tabIndex={0}>
      <table>
        <tbody>
          {report.assumptions.map(({ key, value, reason }, index) => (
            <tr key={index}>
              <th>{key}</th>
              <td>
                <code>{plain(value)}</code>
              </td>
              <td className="muted">{reason}</td>
            </tr>
          ))}
        </tbody>
      </table>
      {report.memory.notes?.map((note) => (
        <p key={note} className="note muted">
          {note}
        </p>
      ))}
    </div>
  );
}
