import { ActionIcon, Button, Tooltip } from "@mantine/core";
import { IconArrowLeft, IconDownload } from "@tabler/icons-react";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { bytes, count } from "../format";
import { Empty } from "../ui/Empty";
import { useChoice } from "./choice";
import classes from "./content.module.css";
import { HexView } from "./HexView";
import { Pager } from "./Pager";
import { Select } from "./Select";
import { type Choice, formatNames, type Page, pageQuery, type Source, save } from "./source";
import { TableView } from "./TableView";
import { TextView } from "./TextView";
import { Toggle } from "./Toggle";
import { Waiting } from "./Waiting";

const viewNames: Record<Page["view"], string> = { table: "Table", text: "Text", formatted: "Formatted", schema: "Schema", bytes: "Bytes" };

interface Props {
  source: Source;
  /** Its accessible name, which must differ from that of another on the page. */
  label?: string;
  /** Shows the label. */
  titled?: boolean;
  /** Stands first in its bar. */
  lead?: ReactNode;
  /** The name under which bytes are saved. */
  filename?: string;
  /** Opens at this line of the text or row of the sheet, and marks it. */
  line?: number;
  sheet?: string;
  /** The whole content's size, if the source has only its start. */
  fullSize?: number;
  /** The parameter of the URL that keeps the format and page. Clear it when the source changes. */
  param?: string;
}

/** Shows content as what it turns out to be, a page at a time. It fills a flex box. */
export function ContentView(props: Props): ReactNode {
  return <Content key={JSON.stringify([props.source, props.line])} {...props} />;
}

function Content({ source, label = "Content", titled, lead, filename = "content", line, sheet, fullSize, param }: Props): ReactNode {
  const [choice, choose] = useChoice(param);
  const wanted = { sheet, line: choice.page === undefined ? line : undefined, ...choice };
  const query = useQuery({ ...pageQuery(source, wanted), placeholderData: keepPreviousData });
  const page = query.data;
  const isCut = page !== undefined && (page.cut || (!choice.entry && (fullSize ?? 0) > page.size));
  const { format, entry } = choice;
  return (
    <section aria-label={label} aria-busy={query.isFetching} className={classes.content}>
      <div className={classes.bar}>
        {lead}
        {titled && <strong>{label}</strong>}
        {entry ? (
          <Button variant="subtle" size="compact-xs" h={24} leftSection={<IconArrowLeft size={14} />} onClick={() => choose({})}>
            Zip
          </Button>
        ) : null}
        {page && (
          <Select
            label="Read as"
            value={page.format}
            options={Object.entries(formatNames) as [Page["format"], string][]}
            onChange={(chosen) => choose({ entry, format: chosen === page.detected ? undefined : chosen })}
          />
        )}
        {page && page.views.length > 1 && (
          <Toggle
            label="Show as"
            value={page.view}
            options={page.views.map((view) => [view, viewNames[view]])}
            onChange={(view) => choose({ entry, format, view })}
          />
        )}
        {page?.sheets && (
          <Select
            label="Sheet"
            value={page.sheet ?? ""}
            options={[...new Set(page.sheets)].map((name) => [name, name])}
            onChange={(name) => choose({ entry, format, sheet: name, page: 0 })}
          />
        )}
        <span className={classes.size}>
          {page && [page.entry, isCut ? `first ${bytes(page.size)}` : bytes(page.size)].filter(Boolean).join(" · ")}
        </span>
        <Tooltip label={isCut && !entry ? "Download this start of it" : "Download"}>
          <ActionIcon size={24} aria-label="Download" onClick={() => save(source, filename)}>
            <IconDownload size={16} />
          </ActionIcon>
        </Tooltip>
      </div>
      {page ? (
        <Body
          key={`${page.view} ${page.page} ${page.sheet}`}
          page={isCut && page.table?.rows.length ? { ...page, fault: undefined } : page}
          label={label}
          marked={choice.line ?? (!entry && (!sheet || page.sheet === sheet) ? line : undefined)}
          onOpen={page.format === "zip" && !entry ? (row) => choose({ entry: row }) : undefined}
        />
      ) : (
        <Waiting query={query} title="The content cannot be shown" />
      )}
      {(page ? page.more || page.page > 0 : query.error && (choice.page || choice.line)) ? (
        <Foot page={page} go={(place) => choose({ entry, format, view: page?.view, sheet: page?.sheet, line: undefined, ...place })} />
      ) : null}
    </section>
  );
}

/** One page, without the controls. */
export function Body({
  page,
  label,
  marked,
  onOpen,
}: {
  page: Page;
  label: string;
  marked?: number;
  onOpen?: (row: number) => void;
}): ReactNode {
  const { table, text, fault, format, view } = page;
  if (page.size === 0 && !fault) return <Empty title="No content">It has 0 bytes.</Empty>;
  if (!table?.rows.length && !text && !page.bytes && (fault || !table?.columns.length)) {
    return <Empty title={fault ? `It cannot be read as ${formatNames[format]}` : "No records"}>{fault}</Empty>;
  }
  const unit = format === "csv" ? "Line" : format === "workbook" ? "Row" : "No.";
  return (
    <>
      {table && <TableView table={table} label={`${label} as a table`} unit={unit} marked={unit === "No." ? 0 : marked} onOpen={onOpen} />}
      {text !== undefined && <TextView page={page} label={`${label} as text`} marked={view === "text" ? marked : 0} />}
      {page.bytes && <HexView page={page} label={`${label} as bytes`} />}
      {fault && <div className={classes.fault}>{fault}</div>}
    </>
  );
}

function spanOf({ table, text = "", firstLine = 1, view, offset = 0, size }: Page): string {
  if (table) return `Records ${count(table.before + 1)}–${count(table.before + table.rows.length)}`;
  if (view === "bytes") return `From byte ${count(offset)} of ${count(size)}`;
  const lastLine = firstLine + text.slice(0, -1).split("\n").length - 1;
  return lastLine === firstLine ? `Line ${count(firstLine)}` : `Lines ${count(firstLine)}–${count(lastLine)}`;
}

function Foot({ page, go }: { page?: Page; go: (place: Choice) => void }): ReactNode {
  const byLine = page?.view === "text" || (page?.view === "table" && (page.format === "csv" || page.format === "workbook"));
  const name = byLine ? `Go to ${page.format === "workbook" ? "row" : "line"}` : "Go to page";
  return (
    <Pager
      onBack={page?.page !== 0 && (() => go({ page: page ? page.page - 1 : 0 }))}
      onOn={page?.more && (() => go({ page: page.page + 1 }))}
    >
      <span>{page && spanOf(page)}</span>
      <input
        aria-label={name}
        placeholder={name}
        inputMode="numeric"
        onKeyDown={({ key, currentTarget }) => {
          const number = Number(currentTarget.value.replace(/[\s,]/g, ""));
          if (key === "Enter" && Number.isInteger(number) && number > 0) go(byLine ? { line: number } : { page: number - 1 });
        }}
      />
    </Pager>
  );
}
