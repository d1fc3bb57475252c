import { writeFileSync } from "node:fs";
import { expect, it, onTestFinished, vi } from "vitest";
import { saveLogin } from "../../src/cli/credentials.ts";
import { sha256 } from "../../src/core/digest.ts";
import { runCommand } from "../support/command.ts";
import { commandedApi, LOSS } from "../support/commanded-api.ts";
import { scratchDirectory } from "../support/scratch-directory.ts";

/** They only decide which buttons a page offers. A command has none: it asks, and is told why if it is refused. */
const FOR_BUTTONS = ["GET /api/v1/rights", "GET /api/v1/repositories/{repository}/pull-requests/{number}/left"];

it("reaches every operation of the API but those for buttons, with requests that it understands", async () => {
  const { tostada, requests, rest, json, url } = await commandedApi(["app"]);
  await rest({ app: LOSS });
  const run = (await json("layer", "app")).runId;
  const home = scratchDirectory();
  writeFileSync(`${home}/tofu_1.2.3_linux_amd64.zip`, "engine");
  writeFileSync(`${home}/tofu_1.2.3_SHA256SUMS`, `${sha256("engine")}  tofu_1.2.3_linux_amd64.zip\n`);
  vi.stubEnv("XDG_CONFIG_HOME", scratchDirectory());
  onTestFinished(() => void vi.unstubAllEnvs());
  const commands = [
    ["status", "layers", "queue", "graph", "contracts --remote", "prs", "prs 1", "audit", "runs", `run ${run}`],
    ["diff app", "diff app --json", "logs app", "logs app --pr 1", "promote --status", "promote app"],
    ["sync", "reject app", "approve app", "plan app", "cancel app", "snooze app --off", "unlock app --lock L1"],
    ["pause --all --reason why", "resume --all", "destroy app --yes", "forget app --yes"],
    ["config set a/b c", "config get a/b", "config list", "config history a/b", "config delete a/b"],
    ["mirror list", "mirror warm tofu@1.2.3", `mirror add ${home}`, "mirror prune * --dry-run"],
    [
      "whoami",
      "token list",
      "token create ci --rights view",
      "token revoke 0123456789abcdef",
      "doctor --no-run --timeout 1s",
    ],
  ];
  for (const command of commands.flat()) {
    const { code, stderr } = await tostada(...command.split(" "));
    expect(code, `${command}: ${stderr}`).not.toBe(2);
  }
  saveLogin(url, { token: "operator" });
  await runCommand("logout");

  const { paths } = (await (
    await fetch(`${url}/api/v1/openapi.json`, { headers: { authorization: "Bearer operator" } })
  ).json()) as { paths: Record<string, object> };
  const understood = requests.filter(({ status }) => status !== 400);
  const missed = Object.entries(paths).flatMap(([path, operations]) => {
    const pattern = new RegExp(`^${path.replaceAll(/\{\w+\}/g, "[^/]+")}$`);
    const methods = Object.keys(operations).map((method) => method.toUpperCase());
    return methods
      .filter((method) => !understood.some((one) => one.method === method && pattern.test(one.path)))
      .map((method) => `${method} ${path}`);
  });
  expect(Object.keys(paths).length).toBeGreaterThan(30);
  expect(missed.toSorted()).toEqual(FOR_BUTTONS.toSorted());
});
