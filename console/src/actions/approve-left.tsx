import { Button, Group, Stack, Text } from "@mantine/core";
import type { ReactNode } from "react";
import type { ApiApproval } from "../../../src/core/api-schemas.ts";
import { consolePaths } from "../../../src/core/console-paths.ts";
import type { ApiLeft } from "../../../src/core/scheduling/api-left.ts";
import { POLL, useGet } from "../api/queries.ts";
import { api, inRepository } from "../api/request.ts";
import { CountTags } from "../parts/counts.tsx";
import { Confirm, Names, useDialog } from "../parts/dialog.tsx";
import { To } from "../parts/links.tsx";
import { count } from "../parts/text.tsx";

type Props = { repository: string; number: number };

/** Offered while a merged pull request has something left that this person may approve. */
export function ApproveLeftButton({ repository, number }: Props): ReactNode {
  const show = useDialog();
  const { data: left } = useGet<ApiLeft>(inRepository(repository, `pull-requests/${number}/left`), {}, (known) =>
    known?.layers.some(({ plan }) => !plan) ? POLL.busy : POLL.calm,
  );
  if (!left?.layers.length) return null;
  return (
    <Button variant="default" onClick={() => show(<ApproveLeft repository={repository} number={number} left={left} />)}>
      Approve what is left
    </Button>
  );
}

function ApproveLeft({ repository, number, left }: Props & { left: ApiLeft }): ReactNode {
  const { layers, more, oneByOne, forOthers } = left;
  const plans = layers.flatMap(({ plan }) => plan?.id ?? []);
  const act = async (): Promise<string> => {
    const body = { pullRequest: number, plans, layers: layers.map(({ id }) => id) };
    const { approvals } = await api.post<{ approvals: ApiApproval[] }>(inRepository(repository, "approvals"), body);
    const skipped = approvals
      .filter(({ outcome }) => outcome === "skipped")
      .map(({ layer, detail }) => `${layer}: ${detail}`);
    const done = `Approved for ${count(approvals.length - skipped.length, "layer")}.`;
    if (skipped.length > 0) throw new Error([`${done} Not for:`, ...skipped].join("\n"));
    return done;
  };
  return (
    <Confirm
      title={`Apply what is left of #${number}`}
      verb="Approve and apply"
      isDestructive
      name={`#${number}`}
      act={act}
    >
      This approves {count(plans.length, "waiting plan")}, and later plans of these layers that only create.
      <Stack gap="xs" mah={340} style={{ overflowY: "auto" }}>
        {layers.map(({ id, plan, losses }) => (
          <Stack key={id} gap={4}>
            <Group gap="xs">
              <To path={plan ? consolePaths.run(plan.id) : consolePaths.layer(repository, id)}>{id}</To>
              {plan ? <CountTags counts={plan.counts} /> : "No plan waits yet"}
            </Group>
            {losses && losses.total > 0 && (
              <>
                <b>This deletes or replaces {count(losses.total, "resource")}:</b>
                <Names names={losses.addresses} total={losses.total} />
              </>
            )}
          </Stack>
        ))}
        {oneByOne.map(({ id, why }) => (
          <Text key={id} inherit c="dimmed">
            {id} is left out, since {why}. Approve it on its own page.
          </Text>
        ))}
      </Stack>
      {forOthers > 0 && <span>It leaves out {count(forOthers, "layer")} that you may not approve.</span>}
      {more > 0 && <span>After these, the button offers {count(more, "more layer")}.</span>}
    </Confirm>
  );
}
