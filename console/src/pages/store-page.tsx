import { Anchor, Button, Checkbox, Code, Group, Text, Textarea, TextInput } from "@mantine/core";
import { IconDatabase } from "@tabler/icons-react";
import { type ReactNode, useState } from "react";
import { Link } from "wouter";
import type { ApiEntries, ApiEntry } from "../../../src/core/store/api-schemas.ts";
import { useGet, usePages } from "../api/queries.ts";
import { api, withQuery } from "../api/request.ts";
import { useAction } from "../api/use-action.ts";
import { Confirm, useDialog } from "../parts/dialog.tsx";
import { SearchBox, useParameter, useTypedParameter } from "../parts/filters.tsx";
import { To } from "../parts/links.tsx";
import { Empty, Loaded } from "../parts/loaded.tsx";
import { Facts, Page } from "../parts/page.tsx";
import { type Columns, PagedRows } from "../parts/rows.tsx";
import { Tag } from "../parts/status.tsx";
import { Time } from "../parts/text.tsx";
import { useMe } from "../sign-in/me.ts";
import { schemaOf } from "./contract-tables.tsx";

const VERSION: Columns<ApiEntry> = {
  Value: ({ deleted, sensitive, json }) =>
    deleted ? (
      <Tag colour="grey">deleted</Tag>
    ) : sensitive ? (
      <Tag colour="purple">sensitive</Tag>
    ) : (
      <Text className="mono words" inherit lineClamp={3}>
        {json}
      </Text>
    ),
  Version: ({ version }) => version,
  By: ({ by }) => by,
  When: ({ at }) => <Time at={at} />,
};

export function StorePage(): ReactNode {
  const [key] = useParameter("key");
  return key ? <KeyPage key={key} name={key} /> : <Keys />;
}

function Keys(): ReactNode {
  const [typed, setTyped] = useTypedParameter("search");
  const [[search], [under]] = [useParameter("search"), useParameter("under")];
  const entries = usePages<ApiEntries, "entries">("/store/values", "entries", {
    query: { under, search },
    every: () => 60_000,
  });
  const show = useDialog();
  return (
    <Page
      title="Store"
      about="Versioned values: those that layers publish, and those that people set."
      actions={useMe().rights.includes("write") && <Button onClick={() => show(<Edit />)}>Set a value</Button>}
    >
      <Group>
        <SearchBox label="Search keys" value={typed} onChange={setTyped} />
      </Group>
      <PagedRows
        label="Keys"
        from={entries}
        columns={{ Key: ({ key }) => <To path={withQuery("/store", { key })}>{key}</To>, ...VERSION }}
        empty={
          <Empty
            icon={IconDatabase}
            title={search || under ? "No key matches" : "The store has no key that you may read"}
          />
        }
      />
    </Page>
  );
}

function KeyPage({ name }: { name: string }): ReactNode {
  const history = usePages<ApiEntries, "entries">("/store/history", "entries", { query: { key: name } });
  const entry = history.data?.[0];
  const rights = history.first?.may ?? [];
  const show = useDialog();
  // Those are what layers provide.
  const mayWrite = entry && rights.includes("write") && !name.startsWith("layers/");
  return (
    <Page
      title={name}
      about={
        <Facts>
          <Anchor component={Link} href="/store" underline="always">
            Store
          </Anchor>
          {entry?.schema && <>schema {schemaOf(entry)}</>}
        </Facts>
      }
      actions={
        mayWrite && (
          <>
            {!entry.deleted && (
              <Button variant="default" onClick={() => show(<Delete entry={entry} />)}>
                Delete
              </Button>
            )}
            <Button onClick={() => show(<Edit entry={entry} />)}>Change</Button>
          </>
        )
      }
    >
      {entry &&
        !entry.deleted &&
        (entry.sensitive ? (
          rights.includes("reveal") && <Secret key={entry.version} entry={entry} />
        ) : (
          <Value entry={entry} />
        ))}
      <PagedRows
        label="Versions"
        from={history}
        columns={VERSION}
        empty={<Empty title="This key has never had a value" />}
      />
    </Page>
  );
}

function Value({ entry: { key, version } }: { entry: ApiEntry }): ReactNode {
  return (
    <Loaded from={useGet<ApiEntry>("/store/value", { key, version }, () => false)} rows={1}>
      {({ json }) => (
        <Code block className="panel words">
          {json}
        </Code>
      )}
    </Loaded>
  );
}

/** It is fetched only when asked for, and is in no cache. */
function Secret({ entry: { key, version } }: { entry: ApiEntry }): ReactNode {
  const [json, setJson] = useState<string>();
  const reveal = useAction(
    async () => void setJson((await api.get<ApiEntry>("/store/value", { key, version, reveal: true })).json),
  );
  return (
    <>
      {json && (
        <Code block className="panel words">
          {json}
        </Code>
      )}
      <Group gap="sm">
        <Button
          variant="default"
          loading={reveal.isPending}
          onClick={() => (json ? setJson(undefined) : reveal.mutate())}
        >
          {json ? "Hide" : "Reveal"}
        </Button>
        <Text size="sm" c="dimmed">
          Revealing a value is recorded in the audit log.
        </Text>
      </Group>
    </>
  );
}

function Edit({ entry }: { entry?: ApiEntry }): ReactNode {
  const [key, setKey] = useState(entry?.key ?? "");
  const [json, setJson] = useState(entry?.json ?? "");
  const [sensitive, setSensitive] = useState(entry?.sensitive ?? false);
  const act = async (): Promise<string> => {
    await api.post("/store/values", { key, json, sensitive, ifVersion: entry && !entry.deleted ? entry.version : 0 });
    return `${key} is set.`;
  };
  return (
    <Confirm title={entry ? `Change ${entry.key}` : "Set a value"} verb="Save" isReady={json.trim() !== ""} act={act}>
      Each layer that consumes it is planned again.
      {!entry && (
        <TextInput
          label="Key"
          placeholder="teams/web/domain"
          value={key}
          onChange={(event) => setKey(event.currentTarget.value)}
        />
      )}
      <Textarea
        label="Value, as JSON"
        placeholder='"text in quotes", 42 or {"a": 1}'
        rows={5}
        spellCheck={false}
        autoComplete="off"
        value={json}
        onChange={(event) => setJson(event.currentTarget.value)}
      />
      <Checkbox label="Sensitive" checked={sensitive} onChange={(event) => setSensitive(event.currentTarget.checked)} />
    </Confirm>
  );
}

function Delete({ entry: { key, version } }: { entry: ApiEntry }): ReactNode {
  const act = (): Promise<string> =>
    api.post("/store/deletions", { key, ifVersion: version }).then(() => `${key} is deleted.`);
  return (
    <Confirm title={`Delete ${key}`} verb="Delete" isDestructive name={key} act={act}>
      Its history stays. Tostada refuses while a layer consumes it.
    </Confirm>
  );
}
