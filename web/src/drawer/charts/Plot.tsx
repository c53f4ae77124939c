import "uplot/dist/uPlot.min.css";
import { useComputedColorScheme } from "@mantine/core";
import { type ReactNode, useEffect, useRef, useState } from "react";
import uPlot from "uplot";
import { moment } from "../parts/time";
import { type Chart, describe, formats, type Point } from "./charts";
import classes from "./charts.module.css";
import type { Mark } from "./marks";
import { optionsOf } from "./options";

export const timeText = (time: number): string => moment(time, false);

interface Props {
  chart: Chart;
  points: Point[];
  marks: Mark[];
  range: [number, number];
  /** What a summed point covers. */
  per: string;
}

/** One chart. Its legend has the latest values, or those under the pointer. */
export function Plot(props: Props): ReactNode {
  const { chart, points, per } = props;
  const box = useRef<HTMLDivElement>(null);
  const latest = useRef(props);
  latest.current = props;
  const [plot, setPlot] = useState<uPlot>();
  const [cursor, setCursor] = useState<number>();
  const scheme = useComputedColorScheme();

  // biome-ignore lint/correctness/useExhaustiveDependencies: the options hold the theme's colours
  useEffect(() => {
    const element = box.current as HTMLElement;
    const live = { range: () => latest.current.range, marks: () => latest.current.marks, onCursor: setCursor };
    const made = new uPlot(optionsOf(chart, live), undefined, element);
    const observer = new ResizeObserver(() => made.setSize({ width: element.clientWidth, height: element.clientHeight }));
    observer.observe(element);
    setPlot(made);
    return () => {
      observer.disconnect();
      made.destroy();
    };
  }, [chart, scheme]);
  useEffect(() => {
    const { chart, points } = props;
    plot?.setData([
      points.map(({ time }) => time),
      ...Object.keys(chart.lines).map((metric) => points.map(({ metrics }) => metrics[metric])),
    ]);
  }, [plot, props]);

  const pointed = cursor === undefined ? undefined : points[cursor];
  const { metrics } = (pointed ?? points.at(-1)) as Point;
  return (
    <figure className={classes.chart}>
      <figcaption>
        <strong>{chart.title}</strong>
        <span className={classes.per}>{pointed ? timeText(pointed.time) : chart.summed && per}</span>
        {Object.entries(chart.lines).map(([metric, name]) => (
          <span key={metric} className={classes.key}>
            {name} <b className="figures">{formats[chart.unit](metrics[metric] ?? 0)}</b>
          </span>
        ))}
      </figcaption>
      <div ref={box} role="img" aria-label={`${chart.title}. ${describe(chart, points, timeText)}`} className="figures" />
    </figure>
  );
}
