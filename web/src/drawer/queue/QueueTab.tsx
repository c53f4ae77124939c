import { useQuery } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { Waiting } from "../../content/Waiting";
import { bytes, count, plural } from "../../format";
import { useParam } from "../../route";
import { Empty } from "../../ui/Empty";
import { Back, Tool } from "../parts/controls";
import { useFollow } from "../parts/follow";
import { turnTo } from "../parts/go";
import { List } from "../parts/List";
import parts from "../parts/parts.module.css";
import { type Subject, useSubject } from "../subject";
import { emptyQueues, type HeldQueue, heldQueues, queueTitle, totalOf } from "./operations";
import { Queue } from "./Queue";
import classes from "./queue.module.css";

/** The value of "drawer.queue" that shows the list, even of one queue. */
const LIST = "list";

const open = (queue: string): void =>
  turnTo({
    "drawer.queue": queue,
    "drawer.file": undefined,
    "drawer.find": undefined,
    "drawer.after": undefined,
    "drawer.content": undefined,
  });

export default function QueueTab(): ReactNode {
  const subject = useSubject();
  const named = useParam("drawer.queue") ?? subject.id;
  return subject.kind === "CONNECTION" && named === subject.id ? (
    <Queue key={subject.id} id={subject.id} />
  ) : (
    <QueuesOf key={subject.id} subject={subject} />
  );
}

function QueuesOf({ subject }: { subject: Subject }): ReactNode {
  const chosen = useParam("drawer.queue");
  const of = subject.kind === "LABEL" ? subject.group : subject.id;
  const query = useQuery({ queryKey: ["queued", "of", of], queryFn: ({ signal }) => heldQueues(of, signal), gcTime: 0 });
  useFollow("", query);
  const queues = query.data;
  const [only, setOnly] = useState<string>(); // it stays in view when it empties, or a second queue fills
  if (!chosen && queues?.length === 1 && !only) setOnly(queues[0]?.id);

  const id = chosen ?? only ?? LIST;
  if (id !== LIST) return <Queue key={id} id={id} heading={<Heading id={id} queues={queues} />} />;
  if (!queues) return <Waiting query={query} title="The queues cannot be listed" />;
  if (queues.length === 0) {
    const where = subject.kind === "PROCESS_GROUP" || subject.kind === "LABEL" ? "in this group" : `before or after ${subject.title}`;
    return <Empty title="Nothing is queued">FlowFiles that wait {where} show here.</Empty>;
  }
  const total = totalOf(queues);
  return (
    <div className={parts.column}>
      <div className={parts.bar}>
        <span className={`${parts.title} figures`}>
          <strong>{plural(total.objectCount, "FlowFile")}</strong> {bytes(total.byteCount)} in {plural(queues.length, "queue")}
        </span>
        <Tool
          run={() => emptyQueues(of)}
          blocked={queues.every(({ setAside }) => setAside) && "Open a queue that is set aside to drop what it holds."}
        >
          Empty all queues
        </Tool>
      </div>
      <List label="Queues" items={queues} keyOf={({ id }) => id} rowHeight={30} className={classes.queue} onPick={({ id }) => open(id)}>
        {(queue) => (
          <>
            <span>{queueTitle(queue)}</span>
            <span className={parts.dim}>{queue.group?.name ?? queue.id}</span>
            <span className="figures">{count(queue.queueSize.objectCount)}</span>
            <span className={parts.dim}>{bytes(queue.queueSize.byteCount)}</span>
          </>
        )}
      </List>
    </div>
  );
}

function Heading({ id, queues }: { id: string; queues?: HeldQueue[] }): ReactNode {
  const known = queues?.find((queue) => queue.id === id);
  const { data: elsewhere } = useQuery({ queryKey: ["queue title", id], queryFn: () => heldQueues(""), staleTime: 60_000 });
  const queue = known ?? elsewhere?.find((other) => other.id === id);
  return (
    <div className={parts.bar}>
      <Back label="All queues" onClick={() => open(LIST)} />
      <span className={parts.fill} title={queue && queueTitle(queue)}>
        {queue ? queueTitle(queue) : "All queues"}
      </span>
    </div>
  );
}
