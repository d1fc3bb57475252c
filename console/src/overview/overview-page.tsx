import { Group, Stack, Text } from "@mantine/core";
import { IconCircleCheck } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import type { ApiRepositories } from "../../../src/core/api-schemas.ts";
import type { ApiStatus } from "../../../src/core/scheduling/api-schemas.ts";
import { PauseButton, Pauses } from "../actions/pause.tsx";
import { FetchButton } from "../actions/sync.tsx";
import { useGet } from "../api/queries.ts";
import { NoLayers } from "../layers/no-layers.tsx";
import { byKey, keyOf, useStatuses } from "../layers/use-statuses.ts";
import { LayerLink, To } from "../parts/links.tsx";
import { Empty, Loaded } from "../parts/loaded.tsx";
import { Notice } from "../parts/notice.tsx";
import { Page, Panel } from "../parts/page.tsx";
import { Problems } from "../parts/problems.tsx";
import { byGravity, GRAVEST_FIRST, STATUSES, StatusTag } from "../parts/status.tsx";
import { count, gist, Sentences } from "../parts/text.tsx";
import { useMay } from "../sign-in/use-may.ts";
import { LayerMap } from "./layer-map.tsx";
import "./overview.css";

const MOST_LISTED = 6;

type Props = { layers: readonly ApiStatus[] };

export function OverviewPage(): ReactNode {
  const statuses = useStatuses();
  const { data: layers, hasMore } = statuses;
  const repositories = useMay().repositories("plan");
  return (
    <Page
      title="Overview"
      about={<span role="status">{layers?.length ? verdict(layers, hasMore) : "\u00a0"}</span>}
      actions={
        <>
          <PauseButton />
          {repositories.length > 0 && <FetchButton repositories={repositories} />}
        </>
      }
    >
      <Pauses />
      <RepositoryFaults />
      <Loaded from={statuses}>
        {(all) =>
          all.length === 0 ? (
            <Panel>
              <NoLayers />
            </Panel>
          ) : (
            <>
              <Tiles layers={all} />
              <div className="overview">
                <NeedsPerson layers={all} isWhole={!hasMore} />
                <LayerMap layers={all} />
              </div>
            </>
          )
        }
      </Loaded>
    </Page>
  );
}

function verdict(layers: readonly ApiStatus[], hasMore: boolean): string {
  if (hasMore) return `${count(layers.length, "layer")} so far`;
  const well = layers.filter(({ status }) => status === "in-sync").length;
  const waiting = layers.filter(({ needsPerson }) => needsPerson).length;
  const needs = waiting > 0 ? ` ${waiting.toLocaleString("en")} need${waiting === 1 ? "s" : ""} a person.` : "";
  return `${well.toLocaleString("en")} of ${count(layers.length, "layer")} in sync.${needs}`;
}

function RepositoryFaults(): ReactNode {
  return (
    <Loaded from={useGet<ApiRepositories>("/repositories")} rows={0}>
      {({ repositories }) =>
        repositories.map(({ name, error, problems }) => (
          <Stack key={name} display="contents">
            {error && (
              <Notice colour="red">
                <b>{name} cannot be read.</b> <Sentences text={error} />
              </Notice>
            )}
            <Problems of={name} problems={problems} />
          </Stack>
        ))
      }
    </Loaded>
  );
}

function Tiles({ layers }: Props): ReactNode {
  const order = ["in-sync" as const, ...GRAVEST_FIRST.filter((status) => status !== "in-sync")];
  return (
    <nav className="tiles" aria-label="Layers by status">
      {order.map((status) => {
        const { label, colour, icon: Sign } = STATUSES[status];
        const number = layers.filter((layer) => layer.status === status).length;
        return (
          <Link
            key={status}
            href={`/layers?status=${status}`}
            className="panel"
            data-colour={number > 0 ? colour : undefined}
          >
            <b>{number.toLocaleString("en")}</b>{" "}
            <span>
              <Sign size={15} aria-hidden /> {label}
            </span>
          </Link>
        );
      })}
    </nav>
  );
}

function NeedsPerson({ layers, isWhole }: Props & { isWhole: boolean }): ReactNode {
  const waiting = layers.filter(({ needsPerson }) => needsPerson).sort(byKey);
  // Each status gets its turn, so that many failures do not hide a plan that waits.
  const kinds = GRAVEST_FIRST.map((status) => waiting.filter((layer) => layer.status === status));
  const turns = Array.from({ length: MOST_LISTED }, (_, turn) => kinds.flatMap((kind) => kind[turn] ?? []));
  const listed = turns.flat().slice(0, MOST_LISTED).sort(byGravity);
  const all = <To path="/layers?status=needs-person">All {waiting.length.toLocaleString("en")}</To>;
  return (
    <Panel title="Needs a person" aside={waiting.length > MOST_LISTED && all}>
      {waiting.length === 0 && (
        <Empty icon={IconCircleCheck} title={isWhole ? "Nothing waits for anyone" : "Nothing so far"} />
      )}
      <ul className="waiting">
        {listed.map((layer) => (
          <li key={keyOf(layer)}>
            <Group justify="space-between" wrap="nowrap" gap="xs">
              <span className="one-line">
                <LayerLink {...layer} />
              </span>
              <StatusTag status={layer.status} />
            </Group>
            <Text inherit c="dimmed" lineClamp={2} mt={2} style={{ overflowWrap: "anywhere" }}>
              {gist(layer.reason)}
            </Text>
          </li>
        ))}
      </ul>
    </Panel>
  );
}
