import { type Actor, authorise, isKeyRight } from "../../core/access/authorise.ts";
import type { Scope } from "../../core/access/token-scope.ts";
import { matchesLayer } from "../../core/config/layer-glob.ts";
import { possiblePaths } from "../../core/scheduling/layer-row.ts";
import { matchesKey } from "../../core/store/entry.ts";
import { visibleIds } from "../people/visible.ts";
import type { Ports } from "../ports.ts";
import { Refusal } from "../refusal.ts";

type ScopePorts = Ports<"deployment" | "table">;

/**
 * Refuses a glob that matches nothing within the maker's rights, as it is most likely misspelt. A token that may create
 * layers or write keys can name those that are to come, and so can any token while there are none at all.
 */
export async function checkScope(ports: ScopePorts, maker: Actor, scope: Scope): Promise<void> {
  const layers = scope.rights.includes("create") ? undefined : await idleLayerGlob(ports, maker, scope);
  if (layers !== undefined)
    throw new Refusal(
      "invalid",
      `"${layers}" matches no layer that you have these rights on. A glob matches a layer's directory, as in staging/**.`,
    );
  const keys = scope.rights.includes("write") ? undefined : await idleKeyGlob(ports, maker, scope);
  if (keys !== undefined)
    throw new Refusal(
      "invalid",
      `"${keys}" matches no key that you may read. Correct it, as in teams/web/**, or set such a key first.`,
    );
}

async function idleLayerGlob(ports: ScopePorts, maker: Actor, scope: Scope): Promise<string | undefined> {
  const { layers: globs, repositories = ports.deployment.repositories.map(({ name }) => name) } = scope;
  if (!globs) return undefined;
  const rights = scope.rights.filter((right) => !isKeyRight(right));
  const ids: string[] = [];
  for (const repository of repositories) {
    const all = (await ports.table.rows.list(repository)).map(({ id }) => id);
    ids.push(...(await visibleIds(ports, maker, repository, all, rights)));
  }
  const layers = ids.flatMap((id) => possiblePaths(id).map((path) => ({ id, path })));
  return ids.length > 0 ? globs.find((glob) => !layers.some((layer) => matchesLayer(glob, layer))) : undefined;
}

async function idleKeyGlob({ table }: ScopePorts, maker: Actor, { keys }: Scope): Promise<string | undefined> {
  if (!keys) return undefined;
  let idle: readonly string[] | undefined;
  for await (const { key } of table.store.entriesFrom("", undefined)) {
    if (authorise(maker, "read", { key })) idle = (idle ?? keys).filter((glob) => !matchesKey(glob, key));
    if (idle?.length === 0) break;
  }
  return idle?.[0];
}
