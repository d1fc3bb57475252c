import { Button, Group, Stack, Text } from "@mantine/core";
import { IconArrowBigRightLines } from "@tabler/icons-react";
import { type ReactNode, useState } from "react";
import type { ApiPromotion, ApiStaged, ApiStages } from "../../../src/core/promotion/api-schemas.ts";
import type { Pin } from "../../../src/core/promotion/pin.ts";
import { usePages } from "../api/queries.ts";
import { api, inRepository } from "../api/request.ts";
import { Confirm, useDialog } from "../parts/dialog.tsx";
import { RepositoryChoice, SearchBox, useOneRepository, useTypedParameter } from "../parts/filters.tsx";
import { Commit, HostLink, LayerLink } from "../parts/links.tsx";
import { Empty, Loaded } from "../parts/loaded.tsx";
import { Notice } from "../parts/notice.tsx";
import { Page, Panel } from "../parts/page.tsx";
import { Rows } from "../parts/rows.tsx";
import { StatusTag } from "../parts/status.tsx";
import { count, gist } from "../parts/text.tsx";
import { useMay } from "../sign-in/use-may.ts";

const MOST_STACKS = 100;

export function PromotionsPage(): ReactNode {
  const repository = useOneRepository();
  const staged = usePages<ApiStages, "layers">(inRepository(repository, "stages"), "layers", {
    all: true,
    every: ({ length }) => Math.max(10_000, length * 50),
  });
  const [search, setSearch] = useTypedParameter("search");
  const [opened, setOpened] = useState<ApiPromotion>();
  const pipelines = staged.first?.pipelines ?? [];
  return (
    <Page title="Promotions" about="Each stack moves from left to right: a stage applies once the one before it has.">
      <Group gap="xs">
        <SearchBox label="Search stacks" value={search} onChange={setSearch} />
        <RepositoryChoice />
      </Group>
      {opened?.pullRequest && (
        <Notice colour="green">
          <HostLink url={opened.pullRequest.url}>Pull request #{opened.pullRequest.number}</HostLink> moves{" "}
          {opened.layer} on. {opened.notes.join(" ")}
        </Notice>
      )}
      <Loaded from={staged}>
        {(layers) =>
          pipelines.length === 0 ? (
            <Panel>
              <Empty icon={IconArrowBigRightLines} title="This repository has no stages">
                Give it a promotion in deployment.yaml, and prod waits for staging.
              </Empty>
            </Panel>
          ) : (
            pipelines.map(({ stages }, at) => (
              <Pipeline
                key={at}
                repository={repository}
                stages={stages}
                layers={layers.filter(
                  ({ pipeline, stack }) => pipeline === at && stack.toLowerCase().includes(search.toLowerCase()),
                )}
                onOpened={setOpened}
              />
            ))
          )
        }
      </Loaded>
    </Page>
  );
}

interface PipelineProps {
  readonly repository: string;
  readonly stages: ApiStages["pipelines"][number]["stages"];
  readonly layers: readonly ApiStaged[];
  onOpened(promotion: ApiPromotion): void;
}

function Pipeline({ repository, stages, layers, onOpened }: PipelineProps): ReactNode {
  const show = useDialog();
  const placed = new Map(layers.map((one) => [`${one.stage} ${one.stack}`, one]));
  const hidden = new Set(
    layers.flatMap(({ stack, hiddenStages = [] }) => hiddenStages.map((one) => `${one} ${stack}`)),
  );
  const stacks = [...new Set(layers.map(({ stack }) => stack))].toSorted();
  const may = useMay();
  const canMove = ({ pins, stage, layer: id }: ApiStaged): boolean =>
    pins.length > 0 && stage !== stages[0]?.match && may.on("plan", { repository, id });
  const pinned = new Set(layers.filter(canMove).map(({ stack }) => stack));
  const mayPromote = pinned.size > 0;
  const promote = (stack: string): ReactNode => {
    const act = async (): Promise<undefined> => {
      const promotion = await api.post<ApiPromotion>(inRepository(repository, "promotions"), { stack });
      if (!promotion.pullRequest) throw new Error(promotion.notes.join("\n") || "There is nothing to promote.");
      onOpened(promotion);
    };
    return (
      <Confirm title={`Promote ${stack}`} verb="Open the pull request" act={act}>
        This opens a pull request that moves the next stage to the module versions that the one before it has proven.
      </Confirm>
    );
  };
  const columns = stages.map(({ match, soak, approval }, at) => {
    const terms = [soak && `soak ${soak}`, approval && "approval"].filter(Boolean).join(", ");
    const cell = (stack: string): ReactNode => (
      <Cell
        repository={repository}
        staged={placed.get(`${match} ${stack}`)}
        isHidden={hidden.has(`${match} ${stack}`)}
      />
    );
    return [`${at + 1}. ${match}${terms && ` (${terms})`}`, cell] as const;
  });
  return (
    <Panel>
      <Rows
        label={stages.map(({ match }) => match).join(" to ")}
        items={stacks.slice(0, MOST_STACKS)}
        columns={{
          Stack: (stack) => <b style={{ fontWeight: 550 }}>{stack}</b>,
          ...Object.fromEntries(columns),
          Versions:
            mayPromote &&
            ((stack) =>
              pinned.has(stack) && (
                <Button
                  size="compact-sm"
                  variant="default"
                  aria-label={`Promote ${stack}`}
                  onClick={() => show(promote(stack))}
                >
                  Promote
                </Button>
              )),
        }}
        empty={<Empty title="No stack matches" />}
      />
      {stacks.length > MOST_STACKS && (
        <Text size="sm" c="dimmed" p="md">
          Search to see the {count(stacks.length - MOST_STACKS, "other stack")}.
        </Text>
      )}
    </Panel>
  );
}

interface CellProps {
  readonly repository: string;
  readonly staged: ApiStaged | undefined;
  readonly isHidden: boolean;
}

function Cell({ repository, staged, isHidden }: CellProps): ReactNode {
  if (!staged)
    return (
      <Text inherit c="dimmed">
        {isHidden ? "A layer that you may not view" : "Not in this stage"}
      </Text>
    );
  const { layer, status, reason, runs, pins } = staged;
  const versionOf = (pin: Pin | undefined): string => (pin ? (pin.version ?? "(not a literal)") : "none");
  return (
    <Stack gap={2} maw={440}>
      <Group gap="xs">
        <StatusTag status={status} />
        <LayerLink repository={repository} id={layer} />
        <Text span inherit c="dimmed">
          {runs ? <Commit id={runs.commit} /> : "never applied"}
        </Text>
      </Group>
      {pins.map((pin, at) => {
        const running = versionOf(runs?.pins.find(({ name, source }) => name === pin.name && source === pin.source));
        return (
          <span key={at} className="mono words">
            {pin.name ?? pin.source} {running !== versionOf(pin) && `${running} → `}
            {versionOf(pin)}
          </span>
        );
      })}
      {status !== "in-sync" && (
        <Text size="xs" c="dimmed" lineClamp={2} title={gist(reason)}>
          {gist(reason)}
        </Text>
      )}
    </Stack>
  );
}
