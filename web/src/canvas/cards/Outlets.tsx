import { IconAlertTriangleFilled, IconArrowDown, IconArrowRight, IconRefresh, IconX } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { connectFrom, type Exit, exitsOf, link, outletMenu } from "../../actions/connect";
import type { Node } from "../../api/model";
import { rectOf } from "../../layout/geometry";
import { choose } from "../../ui/Popup";
import { drawFrom } from "../drawing";
import classes from "./cards.module.css";
import { cardButton } from "./parts";

const marks = { connected: IconArrowDown, terminated: IconX, unhandled: IconAlertTriangleFilled };

/** The exits that fit into a row, the unhandled ones before others, by an estimate of their text's width. */
function fitting(exits: Exit[], width: number): Exit[] {
  const widthOf = (exit: Exit): number => Math.min(140, 36 + exit.name.length * 6.6) + (exit.retried ? 14 : 0);
  if (exits.reduce((sum, exit) => sum + widthOf(exit), 0) <= width) return exits;
  let room = width - 44;
  const byNeed = exits.toSorted((a, b) => Number(b.use === "unhandled") - Number(a.use === "unhandled"));
  const shown = byNeed.filter((exit) => {
    room -= widthOf(exit);
    return room >= 0;
  });
  return exits.filter((exit) => shown.includes(exit));
}

/** A processor's relationships or a group's output ports. Dragging one connects it, and a click opens its menu. */
export function Outlets({ node }: { node: Node }): ReactNode {
  const exits = exitsOf(node);
  const shown = fitting(exits, rectOf(node).width - 24);
  const rest = exits.filter((exit) => !shown.includes(exit));
  const more = async (x: number, y: number): Promise<void> => {
    const exit = await choose(
      { x, y },
      "More",
      rest.map((value) => ({ label: value.name, hint: value.use, value })),
    );
    if (exit) await outletMenu(node, exit, { x, y });
  };
  return (
    <div className={classes.outlets}>
      {shown.map((exit) => {
        const Mark = marks[exit.use];
        return (
          <button
            key={exit.name}
            type="button"
            data-use={exit.use}
            aria-haspopup="menu"
            aria-label={`${exit.name}, ${exit.use}`}
            title={`${exit.name} is ${exit.use}. Drag to connect it, or click for more.`}
            onPointerDown={(press) => drawFrom(press, rectOf(node), (at, to) => link(exit.outlet, at, to))}
            {...cardButton(classes.outlet, ({ clientX: x, clientY: y }) => outletMenu(node, exit, { x, y }))}
          >
            <Mark size={12} aria-hidden />
            <span>{exit.name}</span>
            {exit.retried && <IconRefresh size={12} aria-hidden />}
          </button>
        );
      })}
      {rest.length > 0 && (
        <button
          type="button"
          aria-haspopup="menu"
          aria-label={`+${rest.length} more`}
          {...cardButton(classes.outlet, (event) => more(event.clientX, event.clientY))}
        >
          +{rest.length}
        </button>
      )}
    </div>
  );
}

/** The one handle of a port or funnel. */
export function SoleOutlet({ node }: { node: Node }): ReactNode {
  return (
    <button
      type="button"
      aria-label="Connect"
      title="Drag or click to connect"
      onPointerDown={(press) => drawFrom(press, rectOf(node), (at, to) => link({ node: node.id }, at, to))}
      {...cardButton(classes.soleOutlet, ({ clientX: x, clientY: y }) => connectFrom(node, { x, y }))}
    >
      <IconArrowRight size={12} aria-hidden />
    </button>
  );
}
