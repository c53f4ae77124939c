import { Button } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import Markdown, { type Components } from "react-markdown";
import remarkGfm from "remark-gfm";
import { openPage } from "../actions/pages";
import { answer, api } from "../api/client";
import { shortType } from "../api/model";
import { focusPanel } from "../canvas/focus";
import { Waiting } from "../content/Waiting";
import { Back } from "../drawer/parts/controls";
import { href, next, useRoute } from "../route";
import { Page } from "./Page";
import classes from "./pages.module.css";

/** A link to a type's page. */
export function TypeLink({ type, children }: { type: string; children: ReactNode }): ReactNode {
  const params = { "panel.type": type };
  return (
    <a
      href={location.pathname + href(next(useRoute(), { params }))}
      onClick={(event) => {
        if (event.ctrlKey || event.metaKey || event.shiftKey) return;
        event.preventDefault();
        openPage("docs", params);
      }}
    >
      {children}
    </a>
  );
}

/** A page links only to other pages, and loads nothing. Its title is the panel's. */
const components: Components = {
  h1: () => null,
  h2: ({ children }) => <h3>{children}</h3>,
  img: ({ alt }) => alt,
  a({ href = "", children }) {
    const type = /^(\w+)\.md$/.exec(href)?.[1];
    return type ? <TypeLink type={type}>{children}</TypeLink> : children;
  },
};

export function TypePage({ type }: { type: string }): ReactNode {
  const hasSelection = useRoute(({ select }) => select.length > 0);
  const params = { path: { group: "millrace", artifact: "millrace", version: "any", type } };
  const page = useQuery({
    queryKey: ["types", "page", type],
    queryFn: () => answer(api.GET("/flow/additional-details/{group}/{artifact}/{version}/{type}", { params })),
    staleTime: Number.POSITIVE_INFINITY,
  });
  const title = (
    <div className={classes.title}>
      {hasSelection && <Back label="Back to the selection" onClick={focusPanel} />}
      <h2>{shortType(type)}</h2>
      <Button variant="subtle" size="compact-xs" h={24} ml="auto" flex="none" c="var(--accent)" onClick={() => openPage("docs")}>
        All types
      </Button>
    </div>
  );
  return (
    <Page name={type} title={title}>
      {page.data ? (
        <div className={classes.prose}>
          <Markdown remarkPlugins={[remarkGfm]} components={components}>
            {page.data.additionalDetails}
          </Markdown>
        </div>
      ) : (
        <Waiting query={page} title="This page cannot be shown" />
      )}
    </Page>
  );
}
