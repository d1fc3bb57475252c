import { useMemo } from "react";
import type { ApiRights } from "../../../src/core/access/api-rights.ts";
import type { Right } from "../../../src/core/access/authorise.ts";
import { usePages } from "../api/queries.ts";

export interface May {
  /** On one layer or, without an id, on the repository as a whole. */
  on(right: Right, subject: { readonly repository: string; readonly id?: string }): boolean;
  /** The repositories on which the person has the right as a whole. */
  repositories(right: Right): string[];
  readonly administersAll: boolean;
  readonly canMakeTokens: boolean;
}

/** Decides which buttons are offered, where an item comes with no `may` of its own. Until it has loaded, none is. */
export function useMay(): May {
  const { first, data } = usePages<ApiRights, "layers">("/rights", "layers", { all: true, every: () => 60_000 });
  return useMemo(() => {
    const whole = new Map(first?.repositories.map(({ repository, may }) => [repository, may]));
    const layers = new Map(data?.map(({ repository, id, may }) => [`${repository}:${id}`, may]));
    return {
      on: (right, { repository, id = "" }) =>
        (layers.get(`${repository}:${id}`) ?? whole.get(repository) ?? []).includes(right),
      repositories: (right) => [...whole].filter(([, may]) => may.includes(right)).map(([name]) => name),
      administersAll: first?.administersAll ?? false,
      canMakeTokens: first?.canMakeTokens ?? false,
    };
  }, [first, data]);
}
