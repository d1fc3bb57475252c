import { Button, Checkbox, Group, Text } from "@mantine/core";
import { IconRefresh, IconSearch } from "@tabler/icons-react";
import { type ReactNode, useMemo, useState } from "react";
import { consolePaths } from "../../../src/core/console-paths.ts";
import type { ApiStatus } from "../../../src/core/scheduling/api-schemas.ts";
import { SyncMany } from "../actions/sync.tsx";
import { useDialog } from "../parts/dialog.tsx";
import { Choice, RepositoryChoice, SearchBox, useParameter, useTypedParameter } from "../parts/filters.tsx";
import { LayerLink, To } from "../parts/links.tsx";
import { Empty, Loaded } from "../parts/loaded.tsx";
import { LongList } from "../parts/long-list.tsx";
import { Page } from "../parts/page.tsx";
import { byGravity, GRAVEST_FIRST, STATUSES, StatusTag } from "../parts/status.tsx";
import { count, gist, Time } from "../parts/text.tsx";
import { useMay } from "../sign-in/use-may.ts";
import { NoLayers } from "./no-layers.tsx";
import { byKey, environmentOf, keyOf, useStatuses } from "./use-statuses.ts";
import { aroundMatch, useWholeReasons } from "./use-whole-reasons.ts";
import "./layers.css";

const ORDERS: Readonly<Record<string, (a: ApiStatus, b: ApiStatus) => number>> = {
  name: () => 0,
  run: ({ lastRunAt: a = "" }, { lastRunAt: b = "" }) => Number(a < b) - Number(a > b),
};

function useShown(layers: readonly ApiStatus[] | undefined, search: string): ApiStatus[] {
  const [status] = useParameter("status");
  const [environment] = useParameter("environment");
  const [repository] = useParameter("repository");
  const [order] = useParameter("order");
  const sorted = useMemo(() => {
    const compare = (Object.hasOwn(ORDERS, order) && ORDERS[order]) || byGravity;
    return (layers ?? [])
      .toSorted((a, b) => compare(a, b) || byKey(a, b))
      .map((layer) => ({ layer, text: `${keyOf(layer)} ${gist(layer.reason)}`.toLowerCase() }));
  }, [layers, order]);
  return useMemo(() => {
    const words = search.toLowerCase().split(/\s+/);
    const statuses = status.split(",");
    const isShown = (layer: ApiStatus): boolean =>
      (!status || statuses.includes(layer.status) || (status === "needs-person" && layer.needsPerson)) &&
      (!environment || environmentOf(layer) === environment) &&
      (!repository || layer.repository === repository);
    return sorted
      .filter(({ layer, text }) => isShown(layer) && words.every((word) => text.includes(word)))
      .map(({ layer }) => layer);
  }, [sorted, search, status, environment, repository]);
}

export function LayersPage(): ReactNode {
  const statuses = useStatuses();
  const { data: layers, hasMore } = statuses;
  const [search, setSearch] = useTypedParameter("search");
  const searched = useWholeReasons(layers, search.trim() !== "");
  const shown = useShown(searched.layers, search);
  const may = useMay();
  const plannable = useMemo(() => shown.filter((layer) => may.on("plan", layer)), [shown, may]);
  const environments = useMemo(() => [...new Set(layers?.map(environmentOf))].toSorted(), [layers]);
  const [ticked, setTicked] = useState<ReadonlySet<string>>(new Set());
  // What a filter hides is not acted on.
  const chosen = useMemo(
    () => (ticked.size > 0 ? plannable.filter((one) => ticked.has(keyOf(one))) : []),
    [plannable, ticked],
  );
  const mayPlan = plannable.length > 0;
  const show = useDialog();

  const tick = (layer: ApiStatus): void => {
    const next = new Set(ticked);
    if (!next.delete(keyOf(layer))) next.add(keyOf(layer));
    setTicked(next);
  };
  const total = layers && count(layers.length, "layer") + (hasMore ? " so far" : "");
  return (
    <Page
      title="Layers"
      about={
        <span role="status">
          {shown.length < (layers?.length ?? 0) && `${shown.length.toLocaleString("en")} of `}
          {total ?? "\u00a0"}
        </span>
      }
      actions={
        mayPlan && (
          <Button
            leftSection={<IconRefresh size={16} aria-hidden />}
            disabled={chosen.length === 0}
            onClick={() => show(<SyncMany layers={chosen} onDone={() => setTicked(new Set())} />)}
          >
            Plan {chosen.length > 0 ? count(chosen.length, "layer") : "selected"}
          </Button>
        )
      }
    >
      <Group gap="xs">
        <SearchBox label="Search names and reasons" value={search} onChange={setSearch} />
        <Choice
          name="status"
          label="Status"
          options={[
            ["", "Any status"],
            ["needs-person", "Needs a person"],
            ...GRAVEST_FIRST.map((status) => [status, STATUSES[status].label] as const),
          ]}
        />
        <Choice
          name="environment"
          label="Environment"
          options={[["", "All environments"], ...environments.map((name) => [name, name] as const)]}
        />
        <RepositoryChoice orAll />
        <Choice
          name="order"
          label="Order"
          options={[
            ["", "Gravest first"],
            ["name", "By name"],
            ["run", "Last run first"],
          ]}
        />
      </Group>
      <Loaded from={statuses} rows={10}>
        {(all) =>
          shown.length === 0 ? (
            <div className="panel">
              {all.length === 0 ? (
                <NoLayers />
              ) : (
                <Empty
                  icon={IconSearch}
                  title={hasMore || searched.isLoading ? "No layer matches so far" : "No layer matches"}
                >
                  <Button
                    variant="default"
                    mt="xs"
                    onClick={() => (setSearch(""), history.replaceState(null, "", "/layers"))}
                  >
                    Clear the filters
                  </Button>
                </Empty>
              )}
            </div>
          ) : (
            <div className="panel layers" role="table" aria-label="Layers" aria-rowcount={shown.length + 1}>
              <div role="row" aria-rowindex={1}>
                <Group role="columnheader" gap="sm" wrap="nowrap">
                  {mayPlan && (
                    <Checkbox
                      aria-label="Select all that are shown"
                      checked={chosen.length === plannable.length}
                      indeterminate={chosen.length > 0 && chosen.length < plannable.length}
                      onChange={() => setTicked(new Set(chosen.length > 0 ? [] : plannable.map(keyOf)))}
                    />
                  )}
                  Layer
                </Group>
                <div role="columnheader">Status</div>
                <div role="columnheader">Why</div>
                <div role="columnheader">Last run</div>
              </div>
              <LongList items={shown} keyOf={keyOf} rowHeight={43} role="rowgroup">
                {(layer, at) => (
                  <div role="row" aria-rowindex={at + 2}>
                    <Group role="cell" gap="sm" wrap="nowrap">
                      {mayPlan && (
                        <Checkbox
                          style={{ visibility: may.on("plan", layer) ? undefined : "hidden" }}
                          aria-label={`Select ${layer.id}`}
                          checked={ticked.has(keyOf(layer))}
                          onChange={() => tick(layer)}
                        />
                      )}
                      <span className="words">
                        <LayerLink {...layer} />
                      </span>
                    </Group>
                    <div role="cell">
                      <StatusTag status={layer.status} />
                    </div>
                    <Text role="cell" component="div" inherit c="dimmed" lineClamp={2} title={gist(layer.reason)}>
                      {aroundMatch(gist(layer.reason), search)}
                    </Text>
                    <div role="cell">
                      {layer.runId && (
                        <To path={consolePaths.run(layer.runId)}>
                          {layer.status === "planning" || layer.status === "applying" || !layer.lastRunAt ? (
                            "Running"
                          ) : (
                            <Time at={layer.lastRunAt} />
                          )}
                        </To>
                      )}
                    </div>
                  </div>
                )}
              </LongList>
            </div>
          )
        }
      </Loaded>
    </Page>
  );
}
