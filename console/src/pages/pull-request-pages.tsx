import { Button, Group, Stack } from "@mantine/core";
import { IconGitPullRequest } from "@tabler/icons-react";
import type { ReactNode } from "react";
import type { ApiApproval } from "../../../src/core/api-schemas.ts";
import { consolePaths } from "../../../src/core/console-paths.ts";
import type {
  ApiPullRequest,
  ApiPullRequestDetail,
  ApiPullRequests,
} from "../../../src/core/scheduling/api-schemas.ts";
import { planAgain } from "../actions/sync.tsx";
import { POLL, usePages } from "../api/queries.ts";
import { api, inRepository } from "../api/request.ts";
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
import { count, Sentences } from "../parts/text.tsx";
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
  const { rights } = useMe();
  const named = layers.map(({ id }) => ({ repository, id }));
  const plan = (): Promise<string> => planAgain(named, number);
  const plans = layers.flatMap(({ id, waiting }) => (waiting ? [{ ...waiting, layer: id }] : []));
  const approve = async (): Promise<string> => {
    const { approvals } = await api.post<{ approvals: ApiApproval[] }>(inRepository(repository, "approvals"), {
      pullRequest: number,
      plans: plans.map(({ id }) => id),
    });
    const skipped = approvals
      .filter(({ outcome }) => outcome === "skipped")
      .map(({ layer, detail }) => `${layer}: ${detail}`);
    const done = `Approved for ${count(approvals.length - skipped.length, "layer")}.`;
    if (skipped.length > 0) throw new Error([`${done} Not for:`, ...skipped].join("\n"));
    return done;
  };
  const offer = (label: string, dialog: ReactNode): ReactNode => (
    <Button variant="default" onClick={() => show(dialog)}>
      {label}
    </Button>
  );
  if (layers.length === 0) return null;
  if (state === "open" && rights.includes("plan"))
    return offer(
      "Plan again",
      <Confirm title={`Plan #${number} again`} verb="Plan" act={plan}>
        <Names names={layers.map(({ id }) => id)} />
      </Confirm>,
    );
  if (state !== "merged" || !rights.includes("approve")) return null;
  return offer(
    "Approve what is left",
    <Confirm
      title={`Apply what is left of #${number}`}
      verb="Approve and apply"
      isDestructive
      name={`#${number}`}
      act={approve}
    >
      This approves {count(plans.length, "waiting plan")}, and its later plans that only create.
      {plans.length > 0 && (
        <Stack gap={6} mah={300} style={{ overflowY: "auto" }}>
          {plans.map(({ id, layer, counts }) => (
            <Group key={id} gap="xs">
              <To path={consolePaths.run(id)}>{layer}</To>
              <CountTags counts={counts} />
            </Group>
          ))}
        </Stack>
      )}
    </Confirm>,
  );
}
