import type { Deployment, Repository } from "../config/deployment.ts";
import { repositoryNamed } from "../config/layer-settings.ts";
import { consolePaths } from "../console-paths.ts";
import type { Notice } from "../events.ts";
import { codeUrl, commitUrl } from "../reports/host-urls.ts";
import { pathOf } from "./routes.ts";

export type Site = Pick<Repository, "host" | "url">;

/** Where messages link to. */
export interface Sites {
  readonly consoleUrl: string;
  siteOf(repository: string): Site | undefined;
}

/** Stands for the layer in a notice that has none. */
export const WHOLE_REPOSITORY = "Reading the branch";

const MAX_URL = 500;

const ifShort = (url: string | undefined): string | undefined => (url && url.length <= MAX_URL ? url : undefined);

export function sitesOf({ deployment, consoleUrl }: { deployment: Deployment; consoleUrl: string }): Sites {
  return { consoleUrl, siteOf: (name) => repositoryNamed(deployment, name) };
}

export function layerInConsole(
  { consoleUrl }: Sites,
  { repository, layer }: Pick<Notice, "repository" | "layer">,
): string | undefined {
  return ifShort(consoleUrl + (layer === "" ? "/" : consolePaths.layer(repository, layer)));
}

/** The host's pages of a commit, and of a layer's directory in it. Without a site, the repository has left the deployment. */
export function linksOf(
  site: Site | undefined,
  { layer, commit }: Pick<Notice, "layer" | "commit">,
): { commit?: string | undefined; directory?: string | undefined } {
  if (!site) return {};
  const parts = layer === "." ? [] : pathOf(layer).split("/");
  // The units of a Terragrunt stack are generated, so the host has only the stack's own directory.
  const generated = parts.indexOf(".terragrunt-stack");
  const stored = parts.slice(0, generated < 0 ? undefined : generated).filter((part) => part !== ".");
  return {
    commit: ifShort(commitUrl(site, commit)),
    directory: ifShort(codeUrl(site, commit, stored.join("/") || ".")),
  };
}
