import { NativeSelect } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { answer, api, type Schemas } from "../../api/client";
import type { Problem } from "../../api/model";
import { ContentView } from "../../content/ContentView";
import content from "../../content/content.module.css";
import { Waiting } from "../../content/Waiting";
import { count, plural } from "../../format";
import { setParams, useParam } from "../../route";
import { Empty } from "../../ui/Empty";
import { announce } from "../../ui/notify";
import { Note, Tool } from "../parts/controls";
import { useFollow } from "../parts/follow";
import { showLineage, showOnCanvas, turnTo } from "../parts/go";
import parts from "../parts/parts.module.css";
import { moment } from "../parts/time";
import { report } from "../queue/operations";
import classes from "./problems.module.css";

type Link = Schemas["ProblemLink"];

function edit(id: string, kind: string | undefined, group: string): void {
  if (kind === "CONTROLLER_SERVICE") setParams({ panel: "service", "panel.id": id });
  else showOnCanvas(group, [id]);
}

export function ProblemView({ problem }: { problem: Problem }): ReactNode {
  const { id, componentId = "", componentName, componentType, groupId = "", service } = problem;
  const path = { id };
  // A flood would change the FlowFile under the reader's eyes, so the view holds one moment of the problem.
  const [held, hold] = useState(problem);
  const picked = useParam("drawer.file");
  const link = held.flowFiles.find(({ uuid }) => uuid === picked) ?? held.flowFiles[0];
  const [dismissed, setDismissed] = useState(false);
  const files = useQuery({
    queryKey: ["queued", "problem", id, link?.uuid],
    queryFn: ({ signal }) =>
      answer(api.GET("/millrace/problems/{id}/flowfiles", { params: { path, query: { uuid: link?.uuid } }, signal })),
    enabled: link !== undefined && !dismissed,
    gcTime: 0,
  });
  useFollow("", files);
  const { waiting = 0, queues = [], connectionId, eventId } = files.data ?? {};
  const queue = connectionId ?? queues[0]?.id;
  const source = eventId ? { eventId } : connectionId && { connectionId, uuid: link?.uuid };
  const dismiss = async (): Promise<void> => {
    setDismissed(true);
    await api.DELETE("/millrace/problems/{id}", { params: { path } }).catch((error: unknown) => {
      setDismissed(false);
      throw error;
    });
    announce("Dismissed the problem");
  };
  const isSetAside = !componentType && componentName === "Missing connection";
  const [first, last] = [moment(Date.parse(problem.first), false), moment(Date.parse(problem.last), false)];
  return (
    <section aria-label="Problem" className={parts.detail}>
      <div className={parts.bar}>
        <span className={parts.title}>
          <strong>{componentName}</strong> {problem.count === 1 ? last : `${count(problem.count)} times, ${first} to ${last}`}
        </span>
        {(held.message !== problem.message || held.flowFiles[0]?.uuid !== problem.flowFiles[0]?.uuid) && (
          <Tool
            run={() => {
              hold(problem);
              setParams({ "drawer.file": undefined, "drawer.content": undefined }, "replace");
            }}
          >
            Show latest
          </Tool>
        )}
        <Tool run={dismiss}>Dismiss</Tool>
      </div>
      <Note label="Message" tone={problem.level === "ERROR" ? "error" : "warning"}>
        {problem.assorted && <b>The latest of several kinds: </b>}
        {link !== held.flowFiles[0] && <b>Of the latest FlowFile: </b>}
        {held.message}
      </Note>
      <div className={classes.facts}>
        {link && <Place link={link} links={held.flowFiles} />}
        <div className={classes.ways}>
          {service && <Tool run={() => edit(service.id, "CONTROLLER_SERVICE", service.groupId)}>{`Edit ${service.name}`}</Tool>}
          {isSetAside ? (
            <Tool run={() => turnTo({ drawer: "queue", "drawer.queue": componentId })}>Show queue</Tool>
          ) : (
            componentId && (
              <Tool run={() => edit(componentId, componentType, groupId)} blocked={!componentType && "It has been deleted."}>
                {componentType === "CONTROLLER_SERVICE" ? "Edit service" : "Show component"}
              </Tool>
            )
          )}
          {link && (
            <>
              <Tool
                run={() => turnTo({ drawer: "queue", "drawer.queue": queue, "drawer.file": connectionId && link.uuid })}
                blocked={!queue && "None of its FlowFiles waits in a queue."}
              >
                Show queue
              </Tool>
              <Tool
                variant="filled"
                run={() => report("Retried", Promise.all([answer(api.POST("/millrace/problems/{id}/retry", { params: { path } }))]))}
                blocked={
                  waiting === 0 && (queue ? "It stays queued, and is tried again by itself." : "None of its FlowFiles waits in a queue.")
                }
              >
                {waiting > 0 ? `Retry ${plural(waiting, "FlowFile")}` : "Retry"}
              </Tool>
            </>
          )}
        </div>
      </div>
      {link && (
        <div className={classes.content}>
          {source ? (
            <ContentView
              source={source}
              line={link.line}
              sheet={link.sheet}
              param="drawer.content"
              lead={eventId && <Tool run={() => showLineage(link.uuid, eventId)}>Lineage</Tool>}
            />
          ) : files.data ? (
            <Empty title="The content is no longer kept" />
          ) : (
            <Waiting query={files} title="The FlowFile cannot be found" />
          )}
        </div>
      )}
    </section>
  );
}

function Place({ link, links }: { link: Link; links: Link[] }): ReactNode {
  const { filename, uuid, sheet, line, record, field, value } = link;
  const file =
    links.length === 1 ? (
      filename || uuid
    ) : (
      <NativeSelect
        aria-label="One of the latest FlowFiles"
        classNames={{ input: content.select }}
        value={uuid}
        data={links.map((other) => ({ value: other.uuid, label: other.filename || other.uuid }))}
        onChange={({ target }) => setParams({ "drawer.file": target.value, "drawer.content": undefined }, "replace")}
      />
    );
  const facts = {
    File: file,
    Sheet: sheet,
    [sheet ? "Row" : "Line"]: line && count(line),
    Record: !line && record,
    Field: field,
    Value: value,
  };
  return (
    <dl aria-label="Place">
      {Object.entries(facts).map(
        ([name, fact]) =>
          fact && (
            <div key={name}>
              <dt>{name}</dt>
              <dd>{fact}</dd>
            </div>
          ),
      )}
    </dl>
  );
}
