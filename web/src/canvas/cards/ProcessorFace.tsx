import { IconMessage, IconPencil, IconShieldHalfFilled } from "@tabler/icons-react";
import { type ReactNode, useMemo } from "react";
import { useCard, useLive } from "../../api/live";
import { type Node, shortType } from "../../api/model";
import { useScene } from "../../api/scene";
import { plural } from "../../format";
import { useHasDraft } from "../../panel/draft";
import { StateBadge, stateOf } from "../../ui/icons";
import classes from "./cards.module.css";
import { Outlets } from "./Outlets";
import { Name, ProblemCount, RunButton, Traffic } from "./parts";

function useHeldBack(id: string): boolean {
  const wires = useScene((scene) => scene.wires);
  const outputs = useMemo(() => Object.values(wires).filter(({ from }) => from.node === id), [wires, id]);
  return useLive(({ cards }) => outputs.some((wire) => (cards[wire.id]?.queued?.percent ?? 0) >= 100));
}

export function ProcessorFace({ node }: { node: Node }): ReactNode {
  const card = useCard(node.id);
  const state = stateOf(card);
  const heldBack = useHeldBack(node.id) && state === "Running";
  const type = shortType(node.type ?? "");
  const drafted = useHasDraft(node.id);
  const reason = state === "Invalid" ? card?.invalid?.first : state === "Starting" ? card?.trouble : undefined;
  const others = state === "Invalid" ? (card?.invalid?.count ?? 1) - 1 : 0;
  return (
    <>
      <div className={classes.head}>
        <Name node={node} />
        {drafted && <IconPencil size={14} color="var(--accent)" title="It has changes that are not applied" role="img" />}
        {node.comments && <IconMessage size={14} title={node.comments} aria-label="Has comments" role="img" />}
        {node.restricted && <IconShieldHalfFilled size={14} title="Restricted: it can reach the host" role="img" />}
        {node.primaryNode && <abbr title="Runs on the primary node only">P</abbr>}
        <ProblemCount id={node.id} card={card} />
        {state !== "Disabled" && <RunButton node={node} running={card?.runStatus === "Running"} />}
      </div>
      <div className={classes.facts}>
        {type !== node.name && <span>{type}</span>}
        {state && <StateBadge state={state} />}
        {heldBack && <em>Held back</em>}
        {card?.tasks && <span className="figures">{plural(card.tasks, "task")}</span>}
        <span className={classes.setting} title={node.summaryName ? `${node.summaryName}: ${node.summary}` : node.summary}>
          {node.summaryName && <span>{node.summaryName}</span>}
          <code>{node.summary}</code>
        </span>
      </div>
      {reason ? (
        <p className={classes.reason} title={reason}>
          {reason} {others > 0 && `(${others} more)`}
        </p>
      ) : (
        <Traffic id={node.id} card={card} />
      )}
      <Outlets node={node} />
    </>
  );
}
