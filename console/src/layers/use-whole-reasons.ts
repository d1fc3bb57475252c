import { useMemo } from "react";
import type { ApiStatus, ApiStatuses } from "../../../src/core/scheduling/api-schemas.ts";
import { usePages } from "../api/queries.ts";
import { keyOf } from "./use-statuses.ts";

/** The list has only the start of a long reason. The rest is fetched when someone searches. */
export function useWholeReasons(
  layers: readonly ApiStatus[] | undefined,
  isWanted: boolean,
): { layers: readonly ApiStatus[] | undefined; isLoading: boolean } {
  const enabled = isWanted && (layers?.some(({ reason }) => reason.endsWith("…")) ?? false);
  const { data, hasMore, error } = usePages<ApiStatuses, "layers">("/statuses", "layers", {
    query: { reasons: "long" },
    all: true,
    every: () => 30_000,
    enabled,
  });
  const whole = useMemo(() => {
    const long = new Map(data?.map((layer) => [keyOf(layer), layer.reason]));
    return layers?.map((layer) => {
      const reason = long.get(keyOf(layer));
      return reason && layer.reason.endsWith("…") ? { ...layer, reason } : layer;
    });
  }, [layers, data]);
  return { layers: enabled ? whole : layers, isLoading: enabled && !error && (data === undefined || hasMore) };
}

/** A row has room for two lines, so a match that lies further on is brought forward. */
export function aroundMatch(text: string, search: string): string {
  const places = search
    .toLowerCase()
    .split(/\s+/)
    .map((word) => text.toLowerCase().indexOf(word));
  const last = Math.max(...places);
  return last < 80 ? text : `…${text.slice(text.lastIndexOf(" ", last - 30) + 1)}`;
}
