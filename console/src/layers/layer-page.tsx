import { Button, Group, SimpleGrid, Stack, Text } from "@mantine/core";
import { IconCircleCheck, IconLock } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { consolePaths } from "../../../src/core/console-paths.ts";
import type { ApiLayerDetail } from "../../../src/core/scheduling/api-schemas.ts";
import { LayerActions } from "../actions/layer-actions.tsx";
import { RequestError, withQuery } from "../api/request.ts";
import { ContractTables } from "../pages/contract-tables.tsx";
import { Sections, useParameter } from "../parts/filters.tsx";
import { Commit, HostLink, LayerLink, To } from "../parts/links.tsx";
import { Empty, Loaded } from "../parts/loaded.tsx";
import { Notice } from "../parts/notice.tsx";
import { Facts, Page, Panel } from "../parts/page.tsx";
import { Rows } from "../parts/rows.tsx";
import { STATUSES, StatusTag } from "../parts/status.tsx";
import { count, Sentences, Time } from "../parts/text.tsx";
import { PlanTree } from "../runs/plan-tree.tsx";
import { RunList } from "../runs/run-list.tsx";
import { DriftValues } from "./drift-values.tsx";
import { useLayer } from "./use-layer.ts";

type Props = { layer: ApiLayerDetail };

const ENGINES = { opentofu: "OpenTofu", terraform: "Terraform", terragrunt: "Terragrunt" };

export function LayerPage(): ReactNode {
  const [[repository], [id]] = [useParameter("repository"), useParameter("id")];
  const loading = useLayer(repository, id);
  const { data: layer, error } = loading;
  if (error instanceof RequestError && error.status === 404)
    return (
      <Page title={id || "Layer"}>
        <Panel>
          <Empty title={layer?.removed ? "This layer has been destroyed or forgotten" : error.message}>
            <To path="/layers">See all layers</To>
          </Empty>
        </Panel>
      </Page>
    );
  return (
    <Page
      title={id || "Layer"}
      tag={layer && <StatusTag status={layer.status} />}
      about={
        layer && (
          <Facts>
            {layer.name}
            <HostLink url={layer.codeUrl}>{layer.repository}</HostLink>
            {layer.engineVersion ?? ENGINES[layer.engine]}
            <>
              changed in <Commit id={layer.commit} url={layer.commitUrl} />
            </>
            {`apply: ${layer.apply}`}
          </Facts>
        )
      }
      actions={layer && <LayerActions layer={layer} />}
    >
      <Loaded from={loading}>{(one) => <Body layer={one} />}</Loaded>
    </Page>
  );
}

function Body({ layer }: Props): ReactNode {
  const { repository, id, status, reason, runId, isRunning, plan, lock, contract, approvedBy, syncError } = layer;
  const failed = isRunning ? undefined : layer.failedRunId;
  return (
    <>
      <Notice {...STATUSES[status]}>
        <Group justify="space-between" align="flex-start" gap="xs">
          <div style={{ flex: "1 1 260px", minWidth: 0 }}>
            <Sentences text={reason} />
          </div>
          {runId && (
            <Button
              component={Link}
              href={withQuery(consolePaths.run(failed ?? runId), { tab: "log" })}
              size="compact-sm"
              variant="default"
              td="none"
            >
              {isRunning ? "Follow the log" : failed ? "The apply's log" : "Last run's log"}
            </Button>
          )}
        </Group>
      </Notice>
      {syncError && (
        <Notice colour="red">
          <b>Newer commits are not being read.</b> <Sentences text={syncError} />
        </Notice>
      )}
      {approvedBy && status !== "applying" && (
        <Notice colour="blue" icon={IconCircleCheck}>
          <b>
            {approvedBy} has approved {layer.removed ? "its destruction" : "this plan"}.
          </b>{" "}
          It is applied as soon as nothing holds it, with no further approval.
        </Notice>
      )}
      {lock && (
        <Notice colour="orange" icon={IconLock}>
          <Sentences text={lock.description} />
        </Notice>
      )}
      <Sections
        of={{
          Plan: plan && (
            <Stack>
              {layer.isPlanOutdated && layer.planCommit && (
                <Notice colour="amber">
                  This is an earlier plan, of commit <Commit id={layer.planCommit} />. It is out of date, and will not
                  be applied as it is.
                </Notice>
              )}
              <PlanTree key={plan.id} run={plan.id} />
            </Stack>
          ),
          History: <RunList query={{ repository, layer: id }} />,
          Drift: <Drift layer={layer} />,
          Dependencies: <Dependencies layer={layer} />,
          Contracts: <ContractTables contracts={contract ? [{ repository, ...contract }] : []} isOfOneLayer />,
          Settings: <Settings layer={layer} />,
        }}
      />
    </>
  );
}

function Drift({ layer: { drift, nextAt, status, plan } }: Props): ReactNode {
  const { lines, since, checkedAt, snoozed } = drift;
  const times = (
    <Facts>
      {since && (
        <>
          Found <Time at={since} />
        </>
      )}
      {checkedAt ? (
        <>
          Last checked <Time at={checkedAt} />
        </>
      ) : (
        "Not checked yet"
      )}
      {snoozed && (
        <>
          Snoozed by {snoozed.by} until <Time at={snoozed.until} exact />
        </>
      )}
      {nextAt && !snoozed && (status === "in-sync" || status === "drifted") && (
        <>
          Next check <Time at={nextAt} />
        </>
      )}
    </Facts>
  );
  if (lines.length === 0)
    return (
      <Panel>
        <Empty icon={IconCircleCheck} title="No drift is known">
          {times}
        </Empty>
      </Panel>
    );
  return (
    <Stack>
      {" "}
      <Panel
        title="What differs from the code"
        aside={
          <Text size="sm" c="dimmed">
            {times}
          </Text>
        }
      >
        <Stack gap={6} p="md" pt="xs">
          {lines.map((line, at) => (
            <Sentences key={at} text={line} />
          ))}
        </Stack>
      </Panel>
      {plan && <DriftValues run={plan.id} />}
    </Stack>
  );
}

function Dependencies({ layer }: Props): ReactNode {
  const sides = [
    ["Upstreams", layer.upstreams, "It depends on no layer"],
    ["Downstreams", layer.downstreams, "No layer depends on it"],
  ] as const;
  return (
    <Stack>
      <SimpleGrid cols={{ base: 1, md: 2 }}>
        {sides.map(([title, neighbours, none]) => (
          <Panel key={title} title={title}>
            <Rows
              label={title}
              items={neighbours}
              columns={{ Layer: (one) => <LayerLink {...one} />, Status: (one) => <StatusTag status={one.status} /> }}
              empty={<Empty title={layer.hiddenNeighbours > 0 ? "None that you may view" : none} />}
            />
          </Panel>
        ))}
      </SimpleGrid>
      <div>
        <Facts>
          <To path={withQuery("/graph", { repository: layer.repository, layer: layer.id })}>Show it in the graph</To>
          {layer.hasMoreDownstreams && "It has more downstreams than are listed"}
          {layer.hiddenNeighbours > 0 && `${count(layer.hiddenNeighbours, "more layer")} that you may not view`}
        </Facts>
      </div>
    </Stack>
  );
}

function Settings({ layer: { settings, stateAddress } }: Props): ReactNode {
  const state = stateAddress ? [{ name: "state address", value: stateAddress, from: "reported by its last run" }] : [];
  return (
    <Panel>
      <Rows
        label="Effective settings"
        items={[...settings, ...state]}
        columns={{
          Setting: ({ name }) => <b style={{ fontWeight: 550, whiteSpace: "nowrap" }}>{name}</b>,
          Value: ({ value }) => <span className="mono words">{value}</span>,
          From: ({ from }) => (
            <Text inherit miw={{ md: 280 }} c={from === "default" ? "dimmed" : undefined}>
              {from}
            </Text>
          ),
        }}
      />
    </Panel>
  );
}
