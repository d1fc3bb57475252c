import { Group, Text } from "@mantine/core";
import { IconHistory } from "@tabler/icons-react";
import { type ReactNode, useMemo } from "react";
import { describeOutcome } from "../../../src/core/access/audit-words.ts";
import type { ApiAudit } from "../../../src/core/api-schemas.ts";
import { usePages } from "../api/queries.ts";
import { Choice, RepositoryChoice, SearchBox, useParameter, useTypedParameter } from "../parts/filters.tsx";
import { Empty } from "../parts/loaded.tsx";
import { Page } from "../parts/page.tsx";
import { PagedRows } from "../parts/rows.tsx";
import { Tag } from "../parts/status.tsx";
import { Time, WithTimes } from "../parts/text.tsx";
import { useMe } from "../sign-in/me.ts";

const COLOURS = { done: "green", refused: "red", failed: "red", "partly-done": "amber", "no-change": "grey" } as const;

export function AuditPage(): ReactNode {
  const [typed, setTyped] = useTypedParameter("actor");
  const [[actor], [repository], [allowed], [days]] = [
    useParameter("actor"),
    useParameter("repository"),
    useParameter("allowed"),
    useParameter("days"),
  ];
  const from = useMemo(
    () => new Date(Date.now() - Math.min(Math.abs(Number(days)) || 7, 3650) * 86_400_000).toISOString(),
    [days],
  );
  const records = usePages<ApiAudit, "records">("/audit", "records", {
    query: { from, order: "newest", actor: actor.trim(), repository, allowed },
    every: () => 60_000,
  });
  const hasSeveral = useMe().repositories.length > 1;
  return (
    <Page title="Audit log" about="What people asked for and how it ended, newest first.">
      <Group gap="xs">
        <SearchBox label="Who, by their whole name" value={typed} onChange={setTyped} />
        <Choice
          name="allowed"
          label="Outcome"
          options={[
            ["", "Allowed or refused"],
            ["true", "Allowed"],
            ["false", "Refused"],
          ]}
        />
        <Choice
          name="days"
          label="Period"
          options={[
            ["", "Last 7 days"],
            ["30", "Last 30 days"],
            ["365", "Last year"],
          ]}
        />
        <RepositoryChoice orAll />
      </Group>
      <PagedRows
        label="Audit log"
        from={records}
        columns={{
          When: ({ at }) => <Time at={at} exact />,
          Who: ({ actor: name }) => name,
          Via: ({ via }) => <span style={{ whiteSpace: "nowrap" }}>{via}</span>,
          Repository: hasSeveral && ((record) => record.repository),
          Request: ({ request, refusal }) => (
            <div className="words">
              <WithTimes text={request} />
              <Text size="xs" c="dimmed">
                {refusal}
              </Text>
            </div>
          ),
          Outcome: (record) => (
            <Tag colour={COLOURS[record.outcome ?? (record.allowed ? "done" : "refused")]}>
              {describeOutcome(record)}
            </Tag>
          ),
        }}
        empty={<Empty icon={IconHistory} title="No record matches in this period" />}
      />
    </Page>
  );
}
