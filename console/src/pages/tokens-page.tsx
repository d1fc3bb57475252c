import { Button, Checkbox, Code, CopyButton, Group, NativeSelect, Text, TextInput } from "@mantine/core";
import { IconKey } from "@tabler/icons-react";
import { type ReactNode, useState } from "react";
import type { ApiNewToken, ApiToken, ApiTokens } from "../../../src/core/access/api-schemas.ts";
import { usePages } from "../api/queries.ts";
import { api } from "../api/request.ts";
import { Confirm, useDialog } from "../parts/dialog.tsx";
import { Empty } from "../parts/loaded.tsx";
import { Notice } from "../parts/notice.tsx";
import { Page } from "../parts/page.tsx";
import { PagedRows } from "../parts/rows.tsx";
import { Time } from "../parts/text.tsx";
import { useMe } from "../sign-in/me.ts";
import { useMay } from "../sign-in/use-may.ts";

const ON_KEYS = new Set(["read", "write", "reveal"]);

export function TokensPage(): ReactNode {
  const tokens = usePages<ApiTokens, "tokens">("/tokens", "tokens", { every: () => 60_000 });
  const [made, setMade] = useState<ApiNewToken>();
  const show = useDialog();
  return (
    <Page
      title="Tokens"
      about="For scripts. A token expires, and never has more rights than whoever made it."
      actions={
        useMay().canMakeTokens && <Button onClick={() => show(<NewToken onMade={setMade} />)}>Make a token</Button>
      }
    >
      {made && (
        <Notice colour="green" icon={IconKey}>
          <b role="status">Copy {made.name} now. It is not shown again.</b>
          <Group gap="xs" mt={6}>
            <Code>{made.token}</Code>
            <CopyButton value={made.token}>
              {({ copied, copy }) => (
                <Button size="compact-sm" variant="default" onClick={copy}>
                  {copied ? "Copied" : "Copy"}
                </Button>
              )}
            </CopyButton>
          </Group>
        </Notice>
      )}
      <PagedRows
        label="Tokens"
        from={tokens}
        columns={{
          Name: ({ name }) => name,
          Reach: ({ reach = [] }) => reach.map((line) => <div key={line}>{line}</div>),
          Owner: ({ createdBy, service }) => (service ? `No person; made by ${createdBy}` : createdBy),
          Expires: (token) => <Expiry token={token} />,
          Revoke: (token) => (
            <Button
              size="compact-sm"
              variant="default"
              aria-label={`Revoke ${token.name}`}
              onClick={() => show(<Revoke token={token} />)}
            >
              Revoke
            </Button>
          ),
        }}
        empty={<Empty icon={IconKey} title="No tokens" />}
      />
    </Page>
  );
}

function Expiry({ token: { expiresAt, stopsAt } }: { token: ApiToken }): ReactNode {
  return (
    <>
      <Time at={expiresAt} />
      {stopsAt && (
        <Text size="xs" c="dimmed">
          {Date.parse(stopsAt) <= Date.now() ? (
            "Stopped until its owner signs in"
          ) : (
            <>
              Stops <Time at={stopsAt} /> unless its owner signs in
            </>
          )}
        </Text>
      )}
    </>
  );
}

function NewToken({ onMade }: { onMade(token: ApiNewToken): void }): ReactNode {
  const me = useMe();
  const [form, setForm] = useState({ name: "", repository: "", layers: "", keys: "", expiresIn: "30d" });
  const [rights, setRights] = useState<string[]>(me.rights.slice(0, 1));
  const [service, setService] = useState(false);
  const field = (name: keyof typeof form) => ({
    value: form[name],
    onChange: ({ currentTarget }: { currentTarget: { value: string } }) =>
      setForm({ ...form, [name]: currentTarget.value }),
  });
  const [onKeys, onLayers] = [rights.some((right) => ON_KEYS.has(right)), rights.some((right) => !ON_KEYS.has(right))];
  const listOf = (isUsed: boolean, text: string): string[] | undefined =>
    (isUsed && text.match(/[^\s,]+/g)) || undefined;
  const scope = {
    repositories: listOf(onLayers, form.repository),
    layers: listOf(onLayers, form.layers),
    keys: listOf(onKeys, form.keys),
  };
  const lacksKeys = onKeys && !scope.keys && (scope.repositories ?? scope.layers) !== undefined;
  const lacksLayers = onLayers && scope.keys !== undefined && !(scope.repositories ?? scope.layers);
  const isReady = form.name.trim() !== "" && rights.length > 0 && !lacksKeys && !lacksLayers;
  const act = async (): Promise<undefined> => {
    const request = { name: form.name.trim(), rights, expiresIn: form.expiresIn, service, ...scope };
    onMade(await api.post<ApiNewToken>("/tokens", request));
  };
  return (
    <Confirm title="Make a token" verb="Make it" isReady={isReady} act={act}>
      <TextInput label="Name" placeholder="deploy-pipeline" {...field("name")} />
      <Checkbox.Group label="Rights" value={rights} onChange={setRights}>
        <Group gap="sm" mt={6}>
          {me.rights.map((right) => (
            <Checkbox key={right} value={right} label={right} />
          ))}
        </Group>
      </Checkbox.Group>
      {onLayers && (
        <NativeSelect
          label="Repository"
          data={[{ value: "", label: "All repositories" }, ...me.repositories]}
          {...field("repository")}
        />
      )}
      {onLayers && (
        <TextInput
          label="Layers"
          placeholder="All, or globs such as staging/**"
          error={lacksLayers && "It names keys, so name its layers too, or ** for all."}
          {...field("layers")}
        />
      )}
      {onKeys && (
        <TextInput
          label="Keys of the store"
          placeholder="All, or globs such as teams/web/**"
          error={lacksKeys && "It is limited to some layers, so name its keys too, or ** for all."}
          {...field("keys")}
        />
      )}
      <NativeSelect
        label="Expires after"
        data={["1d", "7d", "30d", "90d"].map((value) => ({
          value,
          label: value.replace("d", value === "1d" ? " day" : " days"),
        }))}
        {...field("expiresIn")}
      />
      {me.administersAll && (
        <Checkbox
          label="It belongs to no person"
          description="For a script that must go on while you are away, or after you have left."
          checked={service}
          onChange={({ currentTarget }) => setService(currentTarget.checked)}
        />
      )}
    </Confirm>
  );
}

function Revoke({ token: { id, name } }: { token: ApiToken }): ReactNode {
  const act = (): Promise<string> => api.delete(`/tokens/${encodeURIComponent(id)}`).then(() => `${name} is revoked.`);
  return (
    <Confirm title={`Revoke ${name}`} verb="Revoke" isDestructive act={act}>
      Whatever uses the token {name} is refused from now on.
    </Confirm>
  );
}
