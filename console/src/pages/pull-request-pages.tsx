import { Button, Group, Stack } from "@mantine/core";
import { IconGitPullRequest } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { consolePaths } from "../../../src/core/console-paths.ts";
import type {
  ApiPullRequest,
  ApiPullRequestDetail,
  ApiPullRequests,
} from "../../../src/core/scheduling/api-schemas.ts";
import { ApproveLeftButton } from "../actions/approve-left.tsx";
import { planAgain } from "../actions/sync.tsx";
import { POLL, usePages } from "../api/queries.ts";
import { inRepository } from "../api/request.ts";
import type { Colour } from "../parts/colours.ts";
import { CountTags } from "../parts/counts.tsx";
import { Confirm, Names, useDialog } from "../parts/dialog.tsx";
import { Choice, RepositoryChoice, useParameter } from "../parts/filters.tsx";
import { Commit, HostLink, To } from "../parts/links.tsx";
import { Empty } from "../parts/loaded.tsx";
import { Notice } from "../parts/notice.tsx";
import { Facts, Page } from "../parts/page.tsx";
import { Problems } from "../parts/problems.tsx";
import { PagedRows } from "../parts/rows.tsx";
import { Tag } from "../parts/status.tsx";
import { Sentences } from "../parts/text.tsx";
import { useMe } from "../sign-in/me.ts";

const STATES = {
  open: <Tag colour="blue">Open</Tag>,
  merged: <Tag colour="purple">Merged</Tag>,
  closed: <Tag colour="grey">Closed</Tag>,
};
const VERDICTS = { pending: "amber", success: "green", failure: "red", neutral: "grey" } as const;
const MOVING = ["queued", "planning", "applying"];

const colourOf = ({ state, outcome }: ApiPullRequest): Colour =>
  outcome && state !== "closed" ? VERDICTS[outcome.state] : "grey";

const titleOf = ({ number, title }: ApiPullRequest): string => `#${number} ${title ?? ""}`.trim();

export function PullRequestsPage(): ReactNode {
  const [[repository], [state]] = [useParameter("repository"), useParameter("state")];
  const pullRequests = usePages<ApiPullRequests, "pullRequests">("/pull-requests", "pullRequests", {
    query: { repository, state },
  });
  const hasSeveral = useMe().repositories.length > 1;
  return (
    <Page title="Pull requests" about="What each would change, layer by layer.">
      <Group gap="xs">
        <Choice
          name="state"
          label="State"
          options={[
            ["", "Open"],
            ["merged", "Merged"],
            ["closed", "Closed"],
          ]}
        />
        <RepositoryChoice orAll />
      </Group>
      <PagedRows
        label="Pull requests"
        from={pullRequests}
        columns={{
          Title: (one) => <To path={consolePaths.pullRequest(one.repository, one.number)}>{titleOf(one)}</To>,
          Repository: hasSeveral && ((one) => one.repository),
          Author: ({ author }) => author,
          Verdict: (one) =>
            one.outcome && (
              <span className="ink" data-colour={colourOf(one)}>
                {one.outcome.description}
              </span>
            ),
        }}
        empty={<Empty icon={IconGitPullRequest} title={`No ${state || "open"} pull requests`} />}
      />
    </Page>
  );
}

export function PullRequestPage({ repository, number }: { repository: string; number: string }): ReactNode {
  const layers = usePages<ApiPullRequestDetail, "layers">(
    inRepository(repository, `pull-requests/${encodeURIComponent(number)}`),
    "layers",
    {
      all: true,
      every: (all) =>
        all.some(({ state, outcome }) => MOVING.includes(outcome?.afterMerge ?? state)) ? POLL.busy : POLL.calm,
    },
  );
  const { first: about } = layers;
  return (
    <Page
      title={about ? titleOf(about) : `#${number}`}
      tag={about && STATES[about.state]}
      about={
        about && (
          <Facts>
            <HostLink url={about.url}>{repository}</HostLink>
            {about.author}
            <Commit id={about.head} />
          </Facts>
        )
      }
      actions={about && layers.data && !layers.hasMore && <Action pullRequest={{ ...about, layers: layers.data }} />}
    >
      {about?.outcome && (
        <Notice colour={colourOf(about)}>
          {about.outcome.description}
          {about.unplanned && about.state === "open" && <div>{about.unplanned}</div>}
        </Notice>
      )}
      {about && <Problems of="this pull request" problems={about.problems} />}
      <PagedRows
        label="Layers"
        from={layers}
        columns={{
          Layer: ({ id, runId }) => (runId ? <To path={consolePaths.run(runId)}>{id}</To> : id),
          Change: ({ change }) => change,
          State: (row) => <Tag colour={VERDICTS[row.outcome?.state ?? "neutral"]}>{labelOf(row)}</Tag>,
          Plan: ({ counts, outcome }) => (counts ? <CountTags counts={counts} /> : outcome?.plan),
          [about?.state === "merged" ? "After the merge" : "On merge"]:
            about?.state !== "closed" && ((row: Row) => <Notes row={row} />),
        }}
        empty={<Empty title={about?.unplanned ? "No layer is planned" : "It affects no layer that you may view"} />}
      />
    </Page>
  );
}

type Row = ApiPullRequestDetail["layers"][number];

function labelOf({ state, outcome }: Row): string {
  if (outcome?.afterMerge) return outcome.apply ?? outcome.afterMerge;
  if (state !== "planned" || outcome?.state !== "failure") return state;
  return outcome.plan === "blocked" ? "blocked" : "failed a check";
}

function Notes({ row: { outcome } }: { row: Row }): ReactNode {
  if (!outcome) return null;
  const { afterMerge, apply, notes, applyRunId } = outcome;
  return (
    <Stack gap={4} maw={620}>
      {!afterMerge && apply}
      {notes.map((note, at) => (
        <Sentences key={at} text={note} />
      ))}
      {applyRunId && <To path={consolePaths.run(applyRunId)}>The apply's log</To>}
    </Stack>
  );
}

function Action({
  pullRequest: { repository, number, state, layers },
}: {
  pullRequest: ApiPullRequestDetail;
}): ReactNode {
  const show = useDialog();
  if (state === "merged") return <ApproveLeftButton repository={repository} number={number} />;
  const named = layers.filter(({ may }) => may?.includes("plan")).map(({ id }) => ({ repository, id }));
  if (state !== "open" || named.length === 0) return null;
  const dialog = (
    <Confirm title={`Plan #${number} again`} verb="Plan" act={() => planAgain(named, number)}>
      <Names names={named.map(({ id }) => id)} />
    </Confirm>
  );
  return (
    <Button variant="default" onClick={() => show(dialog)}>
      Plan again
    </Button>
  );
}
