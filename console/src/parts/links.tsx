import { Anchor } from "@mantine/core";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { HIDDEN_LAYER } from "../../../src/core/access/hidden-layer.ts";
import { consolePaths } from "../../../src/core/console-paths.ts";
import { useMe } from "../sign-in/me.ts";

export function To({ path, children }: { path: string; children: ReactNode }): ReactNode {
  return (
    <Anchor component={Link} href={path}>
      {children}
    </Anchor>
  );
}

/** Names the repository too where there are several. */
export function LayerLink({ repository, id }: { repository: string; id: string }): ReactNode {
  const isOneOfMany = useMe().repositories.length > 1;
  if (id === HIDDEN_LAYER) return <span style={{ color: "var(--mantine-color-dimmed)" }}>{id}</span>;
  return (
    <Anchor component={Link} href={consolePaths.layer(repository, id)} fw={550} title={id}>
      {isOneOfMany && <span style={{ color: "var(--mantine-color-dimmed)", fontWeight: 400 }}>{repository}: </span>}
      {id}
    </Anchor>
  );
}

export function PullRequestLink({ repository, number }: { repository: string; number: number }): ReactNode {
  return <To path={consolePaths.pullRequest(repository, number)}>#{number}</To>;
}

/** A page of the git host. Without a web address, it is just its text. */
export function HostLink({ url, children }: { url: string | undefined; children: ReactNode }): ReactNode {
  if (!url || !/^https?:\/\//.test(url)) return children;
  return (
    <Anchor href={url} target="_blank" rel="noreferrer" underline="always">
      {children}
    </Anchor>
  );
}

export function Commit({ id, url }: { id: string; url?: string | undefined }): ReactNode {
  return (
    <HostLink url={url}>
      <span className="mono">{id.slice(0, 7)}</span>
    </HostLink>
  );
}
