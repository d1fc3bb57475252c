/** What a one-line pull request stores and takes in local mode, beside large binaries or many small files. */
import { randomBytes } from "node:crypto";
import { mkdirSync, mkdtempSync, readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { loadavg, tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { apiClient } from "../src/adapters/api-client.ts";
import { STARTING_RULE } from "../src/core/config/access.ts";
import { secretNames } from "../src/core/config/secret-names.ts";
import { startGitHost } from "../src/local/git-host/git-host.ts";
import { startLocalMode } from "../src/local/local-mode.ts";
import { isolateEnvironment } from "../src/local/tools/isolate-environment.ts";
import { putOnPath } from "../src/local/tools/program-path.ts";
import { gitRepository } from "../test/support/git-repository.ts";

const { values } = parseArgs({
  options: { files: { type: "string", default: "200" }, bytes: { type: "string", default: "1000000" } },
});
const layer = (word: string) => ({ "app/main.tf": `resource "terraform_data" "it" {\n  input = "${word}"\n}\n` });

isolateEnvironment(process.env);
await putOnPath(["tofu"]);
const home = mkdtempSync(join(tmpdir(), "tostada-bench-"));
const repo = gitRepository();
repo.git("config", "core.compression", "0");
repo.git("config", "gc.auto", "0");
repo.commit("main", {});
const host = await startGitHost({ repository: repo.directory });
const mode = await startLocalMode({
  dataDir: home,
  schedules: false,
  deployment: {
    repositories: [{ name: "infra", host: "github", url: host.url, profile: "p", apply: "auto", managedState: true }],
    profiles: { p: {} },
    access: [STARTING_RULE],
  },
  secrets: (prefix) => ({ [secretNames.hostToken(prefix, "infra")]: host.token }),
});
host.sendWebhooksTo(`${mode.url}/webhooks/infra`, mode.secret(secretNames.webhookSecret(mode.secretPrefix, "infra")));

/** Of the whole data directory: buckets, table and logs. */
function storedBytes(): number {
  const files = readdirSync(home, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  return files.reduce((sum, { parentPath, name }) => sum + statSync(join(parentPath, name)).size, 0);
}

async function measure(label: string, work: () => Promise<unknown>): Promise<void> {
  const [start, bytes, runs] = [performance.now(), storedBytes(), mode.executions.length];
  await work().then(mode.idle);
  const api = apiClient(mode.url, mode.apiToken);
  const layers = await api.layers();
  if (layers[0]?.status !== "in-sync")
    throw new Error(`${label}: ${JSON.stringify([layers, await api.repositories(), mode.failures])}`);
  const [stored, seconds] = [(storedBytes() - bytes) / 1e6, (performance.now() - start) / 1000];
  const figures = `${stored.toFixed(3).padStart(9)} MB ${seconds.toFixed(1).padStart(6)} s`;
  console.log(`${label.padEnd(24)}${figures}  ${mode.executions.length - runs} runs  load ${loadavg()[0]?.toFixed(1)}`);
}

try {
  for (let index = 0; index < Number(values.files); index++) {
    const directory = join(repo.directory, "assets", String(Math.floor(index / 100)));
    mkdirSync(directory, { recursive: true });
    writeFileSync(join(directory, `${index}.bin`), randomBytes(Number(values.bytes)));
  }
  repo.git("add", "--all");
  repo.git("commit", "--quiet", "-m", "Add the assets");
  // As a host keeps it.
  repo.git("repack", "-adq", "--window=0");
  repo.commit("main", layer("one"));
  console.log(`${values.files} unrelated files of ${values.bytes} bytes\n`);
  await measure("The first commit", () => host.pushed("main"));
  repo.commit("change", layer("two"));
  await measure("A one-line pull request", () => host.openPullRequest({ branch: "change", title: "Change a line" }));
  const comment = host.comments(1)[0]?.body ?? "";
  if (!comment.includes("1 to update")) throw new Error(`The pull request was not planned: ${comment}`);
  await measure("Its merge and apply", () => host.mergePullRequest(1));
} finally {
  await mode.stop();
  await host.stop();
  repo.remove();
  rmSync(home, { recursive: true, force: true });
}
