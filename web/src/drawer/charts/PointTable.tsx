import type { ReactNode } from "react";
import { usePaged } from "../../panel/fields/paged";
import { type Chart, formats, type Point } from "./charts";
import classes from "./charts.module.css";
import { timeText } from "./Plot";

/** The points of some charts, the latest first. */
export function PointTable({ charts, points, per }: { charts: Chart[]; points: Point[]; per: string }): ReactNode {
  const [rows, more] = usePaged(points.toReversed(), 60);
  const columns = charts.flatMap(({ title, summed, unit, lines }) =>
    Object.entries(lines).map(([metric, name]) => ({ title, metric, name: summed ? `${name} ${per}` : name, format: formats[unit] })),
  );
  return (
    <>
      <table className={classes.table}>
        <thead>
          <tr>
            <th>Time</th>
            {columns.map(({ title, metric, name }) => (
              <th key={metric}>
                {title} <span>{name}</span>
              </th>
            ))}
          </tr>
        </thead>
        <tbody className="figures">
          {rows.map(({ time, metrics }) => (
            <tr key={time}>
              <th scope="row">{timeText(time)}</th>
              {columns.map(({ metric, format }) => (
                <td key={metric}>{format(metrics[metric] ?? 0)}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      {more}
    </>
  );
}
