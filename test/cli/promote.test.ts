import { expect, it } from "vitest";
import { sha256 } from "../../src/core/digest.ts";
import { layerAfterRun } from "../../src/core/scheduling/layer-after-run.ts";
import { runCommand } from "../support/command.ts";
import { hostedPorts, ROOT_MODULE } from "../support/hosted-ports.ts";
import { facts } from "../support/layers.ts";
import { servedApi } from "../support/served-api.ts";

const pinned = (stage: string, ref: string) => ({
  [`${stage}/app/main.tf`]: `\uFEFF${ROOT_MODULE}module "app" {\r\n  source = "git::https://example.com/app.git?ref=${ref}" # v1.0.0\r\n}`,
});

it("shows the stages, and opens one pull request for what staging has proven", async () => {
  const access = [
    { who: ["user:tostada"], rights: ["plan"] },
    { who: ["token:staging"], rights: ["view", "plan"], layers: ["staging/*"] },
  ];
  const { ports, repo, host, look, audit } = await hostedPorts(
    { ...pinned("staging", "v1.1.0"), ...pinned("prod", "v1.0.0") },
    { promotion: [{ stages: ["dev/*", "staging/*", "prod/*"] }] },
    { access, apiTokens: { staging: sha256("staging") } },
  );
  const url = await servedApi(ports);
  const as = (token: string, ...args: string[]) =>
    runCommand("promote", "--url", url, "--token", token, "--repository", "infra", ...args);
  const promote = (...args: string[]) => as("operator", ...args);

  const runs = await look();
  expect(await promote("app")).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("until staging/app has applied v1.1.0"),
  });
  for (const run of runs) {
    const plan = facts({ hasChanges: run.target.layer === "prod/app", stateAddress: `s3://${run.target.layer}` });
    await ports.table.layers.update(run.target, (held) =>
      layerAfterRun(held!, run, { outcome: "planned", plan }, Date.now()),
    );
  }
  await look();
  const { stdout } = await promote("--status");
  expect(stdout).toMatch(
    /^STACK +dev\/\* +staging\/\* +prod\/\*\napp +- +in-sync, runs \w{7} +pending, never applied\n +app v1.1.0 +app none → v1.0.0\n/,
  );
  expect(stdout).toMatch(/prod\/app: +Planned.*needs approval[^]*No layer is in the stage dev\/\*/);
  expect(JSON.parse((await as("staging", "--status", "--json")).stdout).layers).toMatchObject([
    { layer: "staging/app", stack: "app", runs: { pins: [{ version: "v1.1.0" }] } },
  ]);

  expect((await as("staging", "app")).stderr).toContain('lacks the right "plan" on a layer that you may not view');
  expect((await promote("ap")).stderr).toContain('No stack "ap" is in two stages');
  host.faults.readOnly = true;
  expect((await promote("app")).stderr).toContain("it needs Contents: read and write");
  host.faults.readOnly = false;
  expect((await promote("app")).stdout).toMatch(
    /^Opened pull request 1.*\n {2}prod\/app\/main.tf:5: app v1.0.0 → v1.1.0/,
  );
  expect((await promote("app", "--to", "prod/app")).stdout).toContain("Pull request 1 already moves prod/app");

  const branch = repo.git("for-each-ref", "--format=%(refname)", "refs/heads/tostada");
  const expected = repo.gitWithInput(Object.values(pinned("prod", "v1.1.0"))[0]!, "hash-object", "--stdin");
  expect(repo.listing(branch)).toEqual({ ...repo.listing("main"), "prod/app/main.tf": `file ${expected}` });
  expect((await look(1)).map(({ target }) => target.layer)).toEqual(["prod/app"]);
  expect(await audit()).toContainEqual(
    expect.objectContaining({ actor: "token:staging", allowed: false, request: "promote app to prod/app: app v1.1.0" }),
  );

  await host.mergePullRequest(1);
  expect((await promote("app")).stderr).toContain("has not been read yet");
  await look();
  expect(await promote("app")).toMatchObject({ code: 0, stdout: expect.stringContaining("nothing to promote") });
});
