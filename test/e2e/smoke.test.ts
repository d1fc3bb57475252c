import { execFile } from "node:child_process";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, it, onTestFinished, vi } from "vitest";
import { listenOnLoopback } from "../../src/local/aws/loopback-server.ts";
import { packageRoot } from "../../src/package-root.ts";
import { runCommand } from "../support/command.ts";
import { scratchDirectory } from "../support/scratch-directory.ts";

it("passes the smoke test on local mode, and leaves no data", { timeout: 600_000 }, async () => {
  const TMPDIR = scratchDirectory();
  const args = [join(packageRoot, "dist/tostada.js"), "smoke-test", "--local", "--json"];
  const { stdout } = await promisify(execFile)(process.execPath, args, { env: { ...process.env, TMPDIR } });
  const steps = ["deploy", "plan", "apply", "drift", "remove"].map((step) => ({ step, status: "passed" }));
  expect(JSON.parse(stdout)).toMatchObject({ ok: true, steps });
  expect(readdirSync(TMPDIR).filter((name) => name.startsWith("tostada-smoke"))).toEqual([]);
});

const TABLE = "<ResourceType>AWS::DynamoDB::Table</ResourceType><PhysicalResourceId>late</PhysicalResourceId>";

/**
 * Until the test ends, AWS is a server on loopback that has one stack, whose table is listed only once the stack is
 * deleted. Returns the actions asked of it.
 */
async function accountWith(stack: string, tags = ""): Promise<string[]> {
  const actions: string[] = [];
  const server = await listenOnLoopback([0]);
  server.serve(async ({ body, headers }) => {
    const action = new URLSearchParams(body.toString()).get("Action") ?? String(headers["x-amz-target"]).split(".")[1]!;
    actions.push(action);
    if (action === "DeleteTable") return { status: 200, body: "{}" };
    const isDeleted = actions.includes("DeleteStack");
    const status = `<StackStatus>${isDeleted ? "DELETE_COMPLETE" : "CREATE_IN_PROGRESS"}</StackStatus>`;
    const member = `<member><StackName>${stack}</StackName><StackId>id</StackId>${status}${tags}</member>`;
    const resources = isDeleted ? `<StackResourceSummaries><member>${TABLE}</member></StackResourceSummaries>` : "";
    const result = `<StackSummaries>${member}</StackSummaries><Stacks>${member}</Stacks>${resources}`;
    return { status: 200, body: `<${action}Response><${action}Result>${result}</${action}Result></${action}Response>` };
  });
  const env = { ENDPOINT_URL: server.url, REGION: "us-east-1", ACCESS_KEY_ID: "dummy", SECRET_ACCESS_KEY: "dummy" };
  for (const [name, value] of Object.entries({ ...env, PROFILE: undefined })) vi.stubEnv(`AWS_${name}`, value);
  onTestFinished(() => server.close().then(() => void vi.unstubAllEnvs()));
  return actions;
}

it("deploys nothing unasked, and removes no stack but a smoke test's own", async () => {
  const name = "TostadaSmoke-0123456789ab";
  const actions = await accountWith(name);
  for (const args of [[], ["--yes", "--timeout", "soon"], ["--remove", "Tostada"]])
    expect((await runCommand("smoke-test", ...args)).code).toBe(2);
  expect(actions).toEqual([]);

  const refused = await runCommand("smoke-test", "--remove", name);
  expect(refused).toMatchObject({ code: 1, stdout: expect.stringContaining("lacks the tag") });
  expect(actions.filter((action) => !/^(List|Describe)/.test(action))).toEqual([]);
});

it("does not call a test removed when it looks in the wrong account or region", async () => {
  await accountWith("Another");
  expect(await runCommand("smoke-test", "--remove", "TostadaSmoke-0123456789ab")).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("us-east-1"),
  });
});

it("removes a table that was made while its stack was being stopped", async () => {
  const name = "TostadaSmoke-0123456789ab";
  const tags = `<Tags><member><Key>tostada-smoke-test</Key><Value>${name}</Value></member></Tags>`;
  const actions = await accountWith(name, tags);
  expect((await runCommand("smoke-test", "--remove", name)).code).toBe(0);
  expect(actions.filter((action) => action.startsWith("Delete"))).toEqual(["DeleteStack", "DeleteTable"]);
});
