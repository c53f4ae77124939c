import type { Schemas } from "../../api/client";
import { bytes, count, shortCount } from "../../format";

export type Unit = "count" | "bytes" | "millis" | "millionths";

export interface Chart {
  title: string;
  unit: Unit;
  /** Each of its points is a total over a span, and not a level. */
  summed?: boolean;
  /** Each line's name, by its metric. */
  lines: Record<string, string>;
}

const flowFiles: Chart = { title: "FlowFiles", unit: "count", summed: true, lines: { inputCount: "In", outputCount: "Out" } };
const size: Chart = { title: "Size", unit: "bytes", summed: true, lines: { inputBytes: "In", outputBytes: "Out" } };
const content: Chart = { title: "Content", unit: "bytes", summed: true, lines: { bytesRead: "Read", bytesWritten: "Written" } };
const failed: Chart = { title: "Failures", unit: "count", summed: true, lines: { failedCount: "FlowFiles" } };
const tasks: Chart = { title: "Tasks", unit: "count", summed: true, lines: { taskCount: "Ended" } };
const taskTime: Chart = { title: "Task time", unit: "millis", summed: true, lines: { taskMillis: "Total" } };
const queued: Chart[] = [
  { title: "Queued", unit: "count", lines: { queuedCount: "FlowFiles" } },
  { title: "Queued size", unit: "bytes", lines: { queuedBytes: "Content" } },
];
const disk = (title: string, of: string): Chart => ({
  title,
  unit: "bytes",
  lines: { [`${of}RepositoryUsedSpace`]: "Used", [`${of}RepositoryFreeSpace`]: "Free" },
});

/** By the collection of the API that has their history. */
export const charts = {
  processors: [flowFiles, size, failed, content, tasks, taskTime],
  connections: [...queued, flowFiles, size],
  "process-groups": [...queued, failed, content, tasks, { ...flowFiles, title: "Through ports" }],
  node: [
    { title: "Memory", unit: "bytes", lines: { usedHeap: "Heap", usedNonHeap: "Other" } },
    disk("Data disk", "flowFile"),
    disk("Content disk", "content"),
    { title: "Load average", unit: "millionths", lines: { processorLoadAverage: "Host" } },
    { title: "Active tasks", unit: "count", lines: { timeDrivenThreads: "Tasks" } },
    { title: "Goroutines", unit: "count", lines: { totalThreads: "Process" } },
  ],
} satisfies Record<string, Chart[]>;

export const formats: Record<Unit, (value: number) => string> = {
  count: shortCount,
  bytes,
  millis: (value) => (value < 1000 ? `${value} ms` : `${count(Math.round(value / 100) / 10)} s`),
  millionths: (value) => count(Math.round(value / 1e4) / 100),
};

export interface Point {
  /** In milliseconds. */
  time: number;
  metrics: Record<string, number>;
}

/** The points of the last so many milliseconds of a history. */
export function pointsOf({ aggregateSnapshots }: Schemas["StatusHistory"], span: number): Point[] {
  const points = aggregateSnapshots.map(({ timestamp, statusMetrics }) => ({ time: Date.parse(timestamp), metrics: statusMetrics }));
  const end = points.at(-1)?.time ?? 0;
  return points.filter(({ time }) => time >= end - span);
}

/** A chart in words. */
export function describe({ lines, unit }: Chart, points: Point[], timeText: (time: number) => string): string {
  const format = formats[unit];
  const line = ([metric, name]: [string, string]): string => {
    const values = points.map(({ metrics }) => metrics[metric] ?? 0);
    const [least, most] = [Math.min(...values), Math.max(...values)];
    if (least === most) return `${name}: ${format(most)} throughout.`;
    const peak = timeText(points[values.indexOf(most)]?.time ?? 0);
    return `${name}: now ${format(values.at(-1) ?? 0)}, at least ${format(least)}, at most ${format(most)} at ${peak}.`;
  };
  return Object.entries(lines).map(line).join(" ");
}
