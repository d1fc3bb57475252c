import { placeOfRow, ROW_PLACE } from "../../adapters/table/layer-rows.ts";
import type { ApiRights } from "../../core/access/api-rights.ts";
import { type Actor, administersAll, holdsAnywhere, isKeyRight, Right, rightsOn } from "../../core/access/authorise.ts";
import type { Ports } from "../ports.ts";
import { type ListQuery, pageAcross } from "./paging.ts";
import { visibleIds } from "./visible.ts";

const PAGE_SIZE = 6000;
const ACTIONS = Right.options.filter((right) => right !== "view" && !isKeyRight(right));

export async function listRights(
  ports: Ports<"deployment" | "table">,
  actor: Actor,
  query: ListQuery,
): Promise<ApiRights> {
  const { items: layers, next } = await pageAcross<ApiRights["layers"][number]>(ports, actor, query, {
    size: PAGE_SIZE,
    places: ROW_PLACE,
    async read({ name: repository }, from) {
      const whole = rightsOn(actor, { repository });
      const partial = ACTIONS.filter((right) => !whole.includes(right) && holdsAnywhere(actor, right, repository));
      if (partial.length === 0) return { items: [], next: undefined };
      const page = await ports.table.rows.page(repository, from);
      const all = page.items.map(({ id }) => id);
      const visible = await visibleIds(ports, actor, repository, all);
      const holders = await Promise.all(
        partial.map((right) => visibleIds(ports, actor, repository, [...visible], [right])),
      );
      return {
        items: page.items.flatMap((row) => {
          const more = partial.filter((_, at) => holders[at]?.has(row.id));
          return more.length > 0 ? [[placeOfRow(row), { repository, id: row.id, may: [...whole, ...more] }]] : [];
        }),
        next: page.next,
      };
    },
  });
  const { repositories } = ports.deployment;
  return {
    administersAll: administersAll(actor, repositories),
    canMakeTokens: actor.owner !== undefined,
    repositories: repositories
      .map(({ name: repository }) => ({ repository, may: rightsOn(actor, { repository }) }))
      .filter(({ may }) => may.length > 0),
    layers,
    next,
  };
}
