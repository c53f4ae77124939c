import uPlot from "uplot";
import { type Chart, formats } from "./charts";
import type { Mark } from "./marks";

const FONT = '12px "Inter Variable", system-ui, sans-serif';
const clock = uPlot.fmtDate("{HH}:{mm}");
const clockWithSeconds = uPlot.fmtDate("{HH}:{mm}:{ss}");

const timeSteps = [10, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10_800, 21_600, 43_200].map((seconds) => seconds * 1000);
const wholeSteps = Array.from({ length: 16 }, (_, power) => [1, 2, 5].map((n) => n * 10 ** power)).flat();
const byteSteps = Array.from({ length: 6 }, (_, power) => [1, 2, 5, 10, 20, 50, 100, 200, 500].map((n) => n * 1024 ** power)).flat();

/** A canvas knows no CSS variables. */
const colorOf = (name: string): string => getComputedStyle(document.documentElement).getPropertyValue(name);

/** A change is a dotted line, and an error a triangle on the upper edge. */
function drawMarks(plot: uPlot, marks: Mark[]): void {
  const { ctx, bbox } = plot;
  const unit = uPlot.pxRatio;
  ctx.save();
  [ctx.strokeStyle, ctx.fillStyle, ctx.lineWidth] = [colorOf("--dim"), colorOf("--red"), unit];
  ctx.setLineDash([2 * unit, 3 * unit]);
  for (const { kind, time } of marks) {
    const x = Math.round(Math.min(plot.valToPos(time, "x", true), bbox.left + bbox.width)) + 0.5;
    ctx.beginPath();
    ctx.moveTo(x, bbox.top);
    if (kind === "change") {
      ctx.lineTo(x, bbox.top + bbox.height);
      ctx.stroke();
    } else {
      ctx.lineTo(x - 4 * unit, bbox.top - 7 * unit);
      ctx.lineTo(x + 4 * unit, bbox.top - 7 * unit);
      ctx.fill();
    }
  }
  ctx.restore();
}

export interface Live {
  /** The first and the last time on the axis. */
  range: () => [number, number];
  marks: () => Mark[];
  onCursor: (index?: number) => void;
}

/** How a chart is drawn in the present theme. Its second line is dashed, so that colour is not the only sign. */
export function optionsOf({ lines, unit }: Chart, live: Live): uPlot.Options {
  const axis = { font: FONT, stroke: colorOf("--dim"), ticks: { show: false }, gap: 4 };
  const accent = colorOf("--accent");
  const looks: uPlot.Series[] = [
    { stroke: accent, fill: `${accent}1f` },
    { stroke: colorOf("--text"), dash: [4, 3].map((n) => n * uPlot.pxRatio) },
  ];
  return {
    width: 0,
    height: 0,
    ms: 1,
    padding: [10, 28, 0, 0], // half of a time fits on the right
    legend: { show: false },
    cursor: { y: false, drag: { x: false, y: false }, sync: { key: "charts" } },
    scales: { x: { range: live.range }, y: { range: (_plot, _least, most) => [0, Math.max(2, most * 1.1)] } },
    axes: [
      {
        ...axis,
        size: 24,
        gap: 8,
        space: 72,
        incrs: timeSteps,
        grid: { show: false },
        values: (_plot, times, _axis, _space, step) => times.map((time) => (step < 60_000 ? clockWithSeconds : clock)(new Date(time))),
      },
      {
        ...axis,
        size: 56,
        space: 22,
        incrs: unit === "bytes" ? byteSteps : wholeSteps,
        grid: { stroke: colorOf("--line"), width: 1 },
        values: (_plot, values) => values.map(formats[unit]),
      },
    ],
    series: [
      {},
      ...Object.keys(lines).map((_, i) => ({
        ...looks[i],
        width: 1.5,
        points: { filter: (plot: uPlot) => (plot.data[0].length === 1 ? [0] : null), show: false },
      })),
    ],
    hooks: {
      draw: [(plot) => drawMarks(plot, live.marks())],
      setCursor: [(plot) => live.onCursor(plot.cursor.idx ?? undefined)],
    },
  };
}
