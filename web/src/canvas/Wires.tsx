import { ViewportPortal } from "@xyflow/react";
import { type MouseEvent, memo, type ReactNode } from "react";
import { useShallow } from "zustand/shallow";
import { lead } from "../actions/connect";
import { useLive } from "../api/live";
import type { Node, Wire } from "../api/model";
import { useScene } from "../api/scene";
import { between, boundsOf, distance, labelBend, labelPoint, minus, type Point, rectOf, route } from "../layout/geometry";
import { navigate, useRoute } from "../route";
import { attempt } from "../ui/notify";
import { dragBend, removeBend, withBend, withLabelBend } from "./bending";
import { drawFrom } from "./drawing";
import { useGestures } from "./gestures";
import { click } from "./useNodes";
import { useDetail } from "./viewport";
import { WireLabel } from "./WireLabel";
import classes from "./wires.module.css";

const CORNER = 12;
const ARROW = 9;

function toward(from: Point, to: Point, length: number): Point {
  const share = Math.min(0.5, length / (distance(from, to) || 1));
  return { x: from.x + (to.x - from.x) * share, y: from.y + (to.y - from.y) * share };
}

const text = ({ x, y }: Point): string => `${x.toFixed(1)} ${y.toFixed(1)}`;

function linePath(points: Point[]): string {
  const stretches = points.map((point, i) => {
    const [before, after] = [points[i - 1], points[i + 1]];
    if (!before) return `M${text(point)}`;
    if (!after) return `L${text(toward(point, before, ARROW - 1))}`;
    return `L${text(toward(point, before, CORNER))}Q${text(point)} ${text(toward(point, after, CORNER))}`;
  });
  return stretches.join("");
}

function arrowPath(points: Point[]): string {
  const [before, tip] = points.slice(-2) as [Point, Point];
  const base = toward(tip, before, ARROW);
  const { x, y } = minus(tip, base);
  return `M${text(tip)}L${text({ x: base.x - y / 2, y: base.y + x / 2 })}L${text({ x: base.x + y / 2, y: base.y - x / 2 })}z`;
}

interface Props {
  wire: Wire;
  from: Node;
  to: Node;
  selected: boolean;
}

function hover(id: string, over: boolean): void {
  useGestures.setState(({ hovered }) => ({ hovered: over ? id : hovered === id ? undefined : hovered }));
}

/** The handles of a line: its bends, the middles of its stretches, which become bends, and its tip. */
function Handles({ wire, from, points }: { wire: Wire; from: Node; points: Point[] }): ReactNode {
  const at = ({ x, y }: Point) => ({ style: { left: x, top: y }, className: classes.handle });
  const middles = points
    .slice(1)
    .map((point, i) => ({ point: between(points[i] as Point, point), i, room: distance(points[i] as Point, point) }));
  return (
    <div aria-hidden="true">
      {middles.map(
        ({ point, i, room }) =>
          wire.bends.length > 0 &&
          room > 96 && <div key={i} {...at(point)} data-new onPointerDown={(press) => dragBend(press, withBend(wire, i, point), i)} />,
      )}
      {wire.bends.map((bend, i) => (
        // biome-ignore lint/a11y/noStaticElementInteractions: the menu has Straighten
        <div
          // biome-ignore lint/suspicious/noArrayIndexKey: a bend is known by its index
          key={i}
          {...at(bend)}
          hidden={i === labelBend(wire)}
          title="Drag to move this bend. A double click removes it."
          onPointerDown={(press) => dragBend(press, wire, i)}
          onDoubleClick={(event) => {
            event.stopPropagation();
            attempt(() => removeBend(wire, i));
          }}
        />
      ))}
      <div
        {...at(points.at(-1) as Point)}
        title="Drag to another destination"
        onPointerDown={(press) => drawFrom(press, rectOf(from), (point, to) => lead(wire, point, to))}
      />
    </div>
  );
}

const Line = memo(function Line({ wire, from, to, selected }: Props): ReactNode {
  const points = route(rectOf(from), wire.bends, rectOf(to));
  const near = useDetail(boundsOf(points));
  const marked = useGestures(
    ({ taker, lit }) =>
      taker === wire.id ||
      Boolean(lit?.has(wire.from.port?.id ?? from.id) && lit.has(wire.to.port?.id ?? to.id)) ||
      Boolean(lit?.has(wire.id)),
  );
  const path = linePath(points);
  return (
    <g
      className={classes.line}
      data-part={wire.id}
      data-far={!near || undefined}
      data-failure={wire.failure}
      data-selected={selected || undefined}
      data-marked={marked || undefined}
    >
      <path d={path} />
      <path d={arrowPath(points)} className={classes.arrow} />
      {near && (
        // biome-ignore lint/a11y/noStaticElementInteractions: the keyboard reaches its label
        <path
          d={path}
          className={classes.reach}
          onClick={(event) => click(wire.id, event)}
          onPointerEnter={() => hover(wire.id, true)}
          onPointerLeave={() => hover(wire.id, false)}
        />
      )}
    </g>
  );
});

function openQueue(id: string, event: MouseEvent): void {
  if (event.shiftKey || event.ctrlKey || event.metaKey) click(id, event);
  else navigate({ select: [id], params: { drawer: "queue", pin: undefined, panel: event.detail === 0 ? undefined : "closed" } });
}

const Fittings = memo(function Fittings({ wire, from, to, selected }: Props): ReactNode {
  const points = route(rectOf(from), wire.bends, rectOf(to));
  const near = useDetail(boundsOf(points));
  const waiting = useLive(({ cards }) => Boolean(cards[wire.id]?.queued?.count));
  const flowing = useLive(({ cards }) => near && Boolean(cards[wire.id]?.perSecond));
  const hovered = useGestures((gestures) => gestures.hovered === wire.id);
  if (!near && !waiting && !selected) return null;
  return (
    <div className="nopan" data-part={wire.id} onPointerEnter={() => hover(wire.id, true)} onPointerLeave={() => hover(wire.id, false)}>
      {flowing && (
        <svg className={`${classes.lines} ${classes.flow}`} aria-hidden="true">
          <path d={linePath(points)} />
        </svg>
      )}
      <WireLabel
        wire={wire}
        at={labelPoint(wire, points)}
        near={near}
        selected={selected}
        onClick={(event) => openQueue(wire.id, event)}
        onPointerDown={(press) => dragBend(press, withLabelBend(wire), labelBend(wire))}
      />
      {near && (hovered || selected) && <Handles wire={wire} from={from} points={points} />}
    </div>
  );
});

function Aids(): ReactNode {
  const { guides, drawing } = useGestures(useShallow(({ guides, drawing }) => ({ guides, drawing })));
  return (
    <svg className={classes.aids} aria-hidden="true">
      <path className={classes.guides} d={guides.map(({ x, y, width, height }) => `M${x} ${y}l${width} ${height}`).join("")} />
      {drawing && (
        <g className={classes.line} data-selected>
          <path d={linePath(drawing)} />
          <path d={arrowPath(drawing)} className={classes.arrow} />
        </g>
      )}
    </svg>
  );
}

/** Connections end anywhere on a card's edge and have bends, as in NiFi, so they are drawn here and not as React Flow's edges. */
export function Wires(): ReactNode {
  const { nodes, wires } = useScene((scene) => scene);
  const selection = new Set(useRoute((route) => route.select));
  const all = Object.values(wires).flatMap((wire) => {
    const [from, to] = [nodes[wire.from.node], nodes[wire.to.node]];
    return from && to ? { wire, from, to, selected: selection.has(wire.id) } : [];
  });
  return (
    <ViewportPortal>
      <svg className={`${classes.lines} nopan`} aria-hidden="true">
        {all.map((props) => (
          <Line key={props.wire.id} {...props} />
        ))}
      </svg>
      {all.map((props) => (
        <Fittings key={props.wire.id} {...props} />
      ))}
      <Aids />
    </ViewportPortal>
  );
}
