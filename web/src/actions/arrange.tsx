import { type Icon, IconArrowBarUp, IconHierarchy2, IconLine, type IconProps, IconStack2 } from "@tabler/icons-react";
import { arrange, edit } from "../api/edits";
import { nodeTitle } from "../api/model";
import { currentScene } from "../api/scene";
import { addBend } from "../canvas/bending";
import { fit, keepInView, toFlow } from "../canvas/viewport";
import { align, type Line, spaceEvenly } from "../layout/align";
import { wiresWithin } from "../layout/arrangement";
import { groupNodes, paint } from "../layout/commands";
import { KindIcon } from "../ui/icons";
import { pick } from "../ui/Picker";
import { type Action, onNodes, onNothing, onOne, type Target, theWire } from "./action";
import { welcome } from "./add";
import { moveTo, titleOf } from "./drop";

export const swatches: [string, string | undefined][] = [
  ["Blue", "#3d8fd1"],
  ["Teal", "#20a4a0"],
  ["Green", "#5aa85a"],
  ["Yellow", "#e8c547"],
  ["Orange", "#e8893c"],
  ["Pink", "#dd6a9c"],
  ["Purple", "#8f6fd4"],
  ["No colour", undefined],
];

const swatch = (color = "none") =>
  (({ size }: IconProps) => (
    <svg width={size} height={size} viewBox="0 0 16 16" aria-hidden="true">
      <circle cx={8} cy={8} r={6} fill={color} stroke="var(--line-strong)" />
    </svg>
  )) as Icon;

const onSeveral = ({ nodes }: Target): boolean => nodes.length > 1;

const lineUp = (label: string, line: Line, place: typeof align): Action => ({
  label,
  section: "arrange",
  submenu: "Align",
  applies: onSeveral,
  run: ({ nodes }) => arrange(place(nodes, line), `Align ${titleOf(nodes)}`),
});

const portsStay = ({ nodes }: Target): string | false =>
  nodes.some(({ kind }) => kind.endsWith("PORT")) && "A port belongs to its group. Leave it out.";

const otherGroups = ({ scene, ids }: Target) =>
  Object.values(scene.nodes).filter(({ kind, id }) => kind === "PROCESS_GROUP" && !ids.includes(id));

export const arrangeActions: Action[] = [
  {
    label: "Tidy",
    section: "arrange",
    icon: IconHierarchy2,
    keys: "T",
    applies: (target) => onSeveral(target) || onNothing(target) || !target.pointed,
    blocked: ({ scene }) => Object.keys(scene.nodes).length === 0 && "This group is empty.",
    run: async (target) => {
      const { tidy } = await import("../layout/tidy");
      const nodes = onSeveral(target) ? target.nodes : Object.values(target.scene.nodes);
      const done = arrange(tidy(target.scene, nodes), `Tidy ${titleOf(nodes)}`);
      if (onSeveral(target)) keepInView(target.ids);
      else fit();
      await done;
    },
  },
  lineUp("In a row", "row", align),
  lineUp("In a column", "column", align),
  lineUp("Space evenly across", "row", spaceEvenly),
  lineUp("Space evenly down", "column", spaceEvenly),
  {
    label: "Add a bend",
    section: "arrange",
    applies: onOne("CONNECTION"),
    run: (target) => addBend(theWire(target), toFlow(target.at)),
  },
  {
    label: "Straighten",
    section: "arrange",
    icon: IconLine,
    applies: ({ wires }) => wires.length > 0,
    blocked: ({ wires }) =>
      wires.every(({ bends, from, to }) => bends.length === 0 || from.node === to.node) && "There is no bend to take out.",
    run: ({ scene, nodes, wires }) => {
      const lines = [...wires, ...wiresWithin(scene, nodes)].filter(({ from, to }) => from.node !== to.node);
      return arrange(Object.fromEntries(lines.map(({ id }) => [id, { bends: [], labelIndex: 0 }])), "Straighten");
    },
  },
  {
    label: "Group",
    section: "arrange",
    icon: IconStack2,
    keys: "Mod+G",
    applies: onNodes,
    blocked: portsStay,
    run: async ({ scene, nodes }) => {
      const { id, steps } = groupNodes(scene, nodes);
      await edit(steps, { label: `Group ${titleOf(nodes)}` });
      const group = currentScene().nodes[id];
      if (group) welcome(group);
    },
  },
  {
    label: "To parent group",
    section: "arrange",
    submenu: "Move",
    icon: IconArrowBarUp,
    applies: onNodes,
    blocked: (target) => (target.scene.path.length === 1 ? "This is the top group." : portsStay(target)),
    run: ({ scene, nodes }) => moveTo(scene.path.at(-2)?.id as string, nodes),
  },
  {
    label: "Into a group…",
    section: "arrange",
    submenu: "Move",
    icon: IconStack2,
    applies: onNodes,
    blocked: (target) => (otherGroups(target).length === 0 ? "There is no other group here." : portsStay(target)),
    run: async (target) => {
      const groups = otherGroups(target).map((group) => ({
        name: nodeTitle(group),
        icon: <KindIcon kind={group.kind} />,
        value: group.id,
      }));
      const group = await pick(target.at, "Move into", groups);
      if (group) await moveTo(group, target.nodes);
    },
  },
  ...swatches.map(
    ([label, color]): Action => ({
      label,
      section: "arrange",
      submenu: "Colour",
      icon: swatch(color),
      applies: ({ nodes }) => paint(nodes, color).length > 0,
      run: ({ nodes }) => edit(paint(nodes, color), { label: `Colour ${titleOf(nodes)}` }),
    }),
  ),
];
