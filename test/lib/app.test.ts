import { execFile } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { parse } from "yaml";
import { sha256 } from "../../src/core/digest.ts";
import { recorded } from "../compatibility/surface/recorded.ts";
import { storageFacts } from "../compatibility/surface/stack-facts.ts";
import { readTemplate, type Synthesized } from "./synthesize.ts";

const run = promisify(execFile);
const scratch = mkdtempSync(join(tmpdir(), "tostada-app-"));
afterAll(() => rmSync(scratch, { recursive: true, force: true }));

/** No credentials and no settings of the user's. */
const bare = {
  PATH: process.env.PATH,
  HOME: scratch,
  AWS_EC2_METADATA_DISABLED: "true",
  CDK_DISABLE_CLI_TELEMETRY: "true",
  CDK_DISABLE_VERSION_CHECK: "1",
  npm_config_update_notifier: "false",
};

describe("npx cdk synth, on the example deployment", () => {
  const out = join(scratch, "cdk.out");
  const asset = (key: string, folder = out) => join(folder, `asset.${key.replace(/\.zip$/, "")}`);
  let template: Synthesized;
  /** With the settings that bring the remaining functions. */
  let whole: Synthesized;
  const wholeOut = join(scratch, "whole.out");

  beforeAll(async () => {
    await run("npx", ["cdk", "synth", "--quiet", "--strict", "--no-notices", "--output", out], { env: bare });
    template = readTemplate(join(out, "Tostada.template.json"));

    const example = parse(readFileSync("deployment.yaml", "utf8"));
    example.repositories[0].apply = "manual";
    const subscribers = { deployer: { url: "https://example.com/hook", keys: ["**"] } };
    const deployment = join(scratch, "whole.yaml");
    writeFileSync(
      deployment,
      JSON.stringify({ ...example, subscribers, signIn: { cognito: {} }, slack: { users: { U0123: "operator" } } }),
    );
    const CDK_CONTEXT_JSON = JSON.stringify({ deployment, "aws:cdk:enable-path-metadata": true });
    await run(process.execPath, ["dist/app.js"], { env: { ...bare, CDK_OUTDIR: wholeOut, CDK_CONTEXT_JSON } });
    whole = readTemplate(join(wholeOut, "Tostada.template.json"));
  }, 600_000);

  it("needs no Docker and no look-up in an account", () => {
    const read = (file: string) => JSON.parse(readFileSync(join(out, file), "utf8"));
    expect(read("Tostada.assets.json").dockerImages).toEqual({});
    expect(read("manifest.json").missing).toBeUndefined();
  });

  it("only plans, and gives no role broad rights", () => {
    expect(whole.one("ECS::TaskDefinition", "prod-apply")).toBeDefined();
    expect(readFileSync(join(out, "Tostada.template.json"), "utf8")).not.toMatch(/prod-apply|staging-apply|PowerUser/);
  });

  it("keeps the table and the buckets of earlier releases", () => {
    const kept = recorded("storage").filter((fact) => fact.startsWith("TostadaStorage"));
    expect(kept).not.toEqual([]);
    expect(storageFacts(template)).toEqual(expect.arrayContaining(kept));
  });

  const functions = readdirSync("lambdas").filter((name) => !name.includes("."));
  it.each(functions)("gives %s an asset that loads with the template's environment", async (name) => {
    const { Code, Handler, Environment, Layers = [] } = whole.one("Lambda::Function", `-${name}`).properties;
    // The asset lies outside the checkout, so it cannot lean on node_modules.
    const env = { ...bare, AWS_REGION: template.region, ...Environment?.Variables };
    if (env.DEPLOYMENT_FILE) {
      const layer = whole.one("Lambda::LayerVersion");
      expect(Layers).toEqual([layer.arn]);
      env.DEPLOYMENT_FILE = env.DEPLOYMENT_FILE.replace("/opt", asset(layer.properties.Content.S3Key, wholeOut));
    }
    const [file, exported] = Handler.split(".");
    const script = `console.log(typeof (await import("./${file}.mjs")).${exported})`;
    const { stdout } = await run(process.execPath, ["--input-type=module", "-e", script], {
      cwd: asset(Code.S3Key, wholeOut),
      env,
    });
    expect(stdout.trim()).toBe("function");
  });

  it("tells each task the hash of the runner that it publishes", () => {
    const [container] = template.one("ECS::TaskDefinition", "prod-plan").properties.ContainerDefinitions;
    const env = Object.fromEntries(container.Environment.map(({ Name, Value }: any) => [Name, Value]));
    const published = readFileSync(asset(env.TOSTADA_RUNNER_URL.split("/").at(-1)));
    expect(sha256(published)).toBe(env.TOSTADA_RUNNER_SHA256);
  });
});

describe("the app", () => {
  const example = readFileSync("deployment.yaml", "utf8");
  const lineOf = (text: string) => example.slice(0, example.indexOf(text)).split("\n").length;
  const file = join(scratch, "deployment.yaml");
  const out = join(scratch, "app.out");

  function synth(text: string | undefined) {
    if (text === undefined) rmSync(file, { force: true });
    else writeFileSync(file, text);
    const env = { ...bare, CDK_OUTDIR: out, CDK_CONTEXT_JSON: JSON.stringify({ deployment: file }) };
    return run(process.execPath, ["dist/app.js"], { env });
  }

  it("reports each fault with file, line and the nearest valid key", async () => {
    const broken = example.replace("managedState", "managedStat").replace("timeout:", "timeuot:");
    await expect(synth(broken)).rejects.toMatchObject({
      code: 1,
      stderr:
        `${file}:${lineOf("managedState")}: repositories[0]: unknown key "managedStat"; did you mean "managedState"?\n` +
        `${file}:${lineOf("timeout:")}: profiles.prod: unknown key "timeuot"; did you mean "timeout"?\n`,
    });
  });

  it("says when the file is missing", async () => {
    await expect(synth(undefined)).rejects.toMatchObject({ code: 1, stderr: expect.stringContaining("no such file") });
  });

  it("deploys under the stack's name, to its account and region, still without a look-up", async () => {
    await synth(`${example}\nstack: { name: Infra, account: "123456789012", region: eu-west-1 }\n`);
    const manifest = JSON.parse(readFileSync(join(out, "manifest.json"), "utf8"));
    expect(manifest.artifacts.Infra.environment).toBe("aws://123456789012/eu-west-1");
    expect(manifest.missing).toBeUndefined();
  });
});
