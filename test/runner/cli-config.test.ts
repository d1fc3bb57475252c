import { mkdirSync, readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { MIRROR_ROUTES } from "../../src/core/mirror/routes.ts";
import { loopbackCertificate } from "../../src/local/aws/certificate.ts";
import { listenOnLoopback, type Reply, type Request } from "../../src/local/aws/loopback-server.ts";
import { useRunner } from "../support/runner-task.ts";
import { PLATFORM, PROVIDER_VERSIONS, providerProgram, realProvider } from "../support/upstream-programs.ts";
import { startUpstream } from "../support/upstream.ts";

const runner = useRunner();
const mirrorToken = "run-1.mirror-token-0123456789";
const { trust, ...keys } = await loopbackCertificate(runner.scratch());

async function overTls(handle: (request: Request) => Promise<Reply>) {
  const server = await listenOnLoopback([0], keys);
  server.serve(handle);
  onTestFinished(server.close);
  return server.url;
}

/** A mirror that refuses every provider, and the task's options to use it. */
async function refusingMirror() {
  const asked: string[] = [];
  const url = await overTls(async ({ path, headers }) => {
    if (headers.authorization !== `Bearer ${mirrorToken}`) return { status: 401 };
    if (path === MIRROR_ROUTES.refusals) return { status: 200, body: '{"messages":["It is forbidden here."]}' };
    asked.push(path);
    return { status: 403 };
  });
  return { asked, env: { TOSTADA_MIRROR_URL: url, ...trust } };
}

const needs = (source: string) => ({
  "app/main.tf": `terraform {\n required_providers {\n  null = { source = "${source}" }\n }\n}\nresource "null_resource" "a" {}`,
});

function ownConfig(text: string) {
  const file = join(runner.scratch(), "own.tfrc");
  writeFileSync(file, text);
  return { TF_CLI_CONFIG_FILE: file };
}

it.each(["opentofu", "terraform"] as const)("%s asks a direct registry itself, and no other", async (engine) => {
  const [mirror, upstream] = [await refusingMirror(), await startUpstream()];
  onTestFinished(upstream.stop);
  await upstream.publishProvider(await realProvider("null"));
  const tokens = new Set<string | undefined>();
  const registry = await overTls(async ({ path, headers }) => {
    if (path.startsWith("/v1/")) tokens.add(headers.authorization);
    const answer = await fetch(upstream.url + path);
    const body = Buffer.from(await answer.arrayBuffer());
    return { status: answer.status, headers: { "content-type": answer.headers.get("content-type")! }, body };
  });
  const [host, cache] = ["registry.example.com", runner.scratch()];
  const own = ownConfig(`
    plugin_cache_dir = "${cache}"
    credentials "${host}" { token = "our-own" }
    host "${host}" { services = { "providers.v1" = "${registry}/v1/providers/" } }`);
  const options = { layer: { engine }, env: { ...mirror.env, ...own } };
  const plan = (directRegistries: string[]) =>
    runner.layer(needs(`${host}/hashicorp/null`), { ...options, job: { mirrorToken, directRegistries } }).plan();

  const refused = await plan([]);
  expect(refused.report.message).toMatch(/^It is forbidden here\.\n\nError: Failed to /);
  expect(refused.log).toContain("It is forbidden here.");
  expect(mirror.asked.splice(0)).toEqual([`${MIRROR_ROUTES.providers}${host}/hashicorp/null/index.json`]);
  expect(upstream.requests).toEqual([]);

  const planned = await plan([host]);
  expect(planned.report, planned.log).toMatchObject({ outcome: "planned" });
  expect([mirror.asked, [...tokens], readdirSync(cache)]).toEqual([[], ["Bearer our-own"], [host]]);
});

it.each([
  ["HCL", (path: string) => `provider_installation {\n filesystem_mirror { path = "${path}" }\n}`],
  ["JSON", (path: string) => JSON.stringify({ provider_installation: { filesystem_mirror: [{ path }] } })],
])("a task's own filesystem mirror, in %s, takes the place of ours", async (_, config) => {
  const [mirror, directory] = [await refusingMirror(), runner.scratch()];
  const folder = join(directory, "registry.opentofu.org/hashicorp/null", PROVIDER_VERSIONS.null, PLATFORM);
  mkdirSync(folder, { recursive: true });
  symlinkSync(await providerProgram("null"), join(folder, "terraform-provider-null"));

  const env = { ...mirror.env, ...ownConfig(config(directory)) };
  const planned = await runner.layer(needs("hashicorp/null"), { env, job: { mirrorToken } }).plan();
  expect(planned.report, planned.log).toMatchObject({ outcome: "planned" });
  expect(planned.log).toContain("not from Tostada's mirror");
  expect(mirror.asked).toEqual([]);
});
