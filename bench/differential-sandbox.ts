import { spawnSync } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import semver from "semver";
import { findProgram } from "../src/local/tools/find-program.ts";
import { isolateEnvironment } from "../src/local/tools/isolate-environment.ts";
import { PLATFORM, PROVIDER_VERSIONS, providerProgram } from "../test/support/upstream-programs.ts";

const INSIDE = "DIFFERENTIAL_SANDBOX";

export const isInSandbox = (): boolean => process.env[INSIDE] !== undefined;

/**
 * Installs the programs, then runs this command again with an empty home, dummy credentials and, unless `keepNetwork`,
 * a network that has only loopback. Returns its exit code.
 */
export async function rerunInSandbox(source: string, cache: string, keepNetwork: boolean): Promise<number> {
  const directory = join(cache, "sandbox");
  rmSync(directory, { recursive: true, force: true });
  const [bin, home, providers] = [join(directory, "bin"), join(directory, "home"), join(directory, "providers")];
  for (const each of [bin, home]) mkdirSync(each, { recursive: true });
  for (const name of ["tofu", "terraform", "terragrunt"] as const)
    symlinkSync(await findProgram(name), join(bin, name));
  const named = versionsNamedIn(source);
  for (const type of ["null", "local", "random", "time"] as const) {
    const [program, real] = [await providerProgram(type), PROVIDER_VERSIONS[type]];
    // Only one release is at hand. It also answers to the earlier ones of its series that the code asks for.
    const earlier = named.filter((one) => semver.major(one) === semver.major(real) && semver.lt(one, real));
    for (const version of [real, ...earlier]) {
      for (const registry of ["registry.opentofu.org", "registry.terraform.io"]) {
        const folder = join(providers, registry, "hashicorp", type, version, PLATFORM);
        mkdirSync(folder, { recursive: true });
        symlinkSync(program, join(folder, `terraform-provider-${type}_v${version}`));
      }
    }
  }
  const cliConfig = join(directory, "providers.tfrc");
  writeFileSync(
    cliConfig,
    `provider_installation {\n  filesystem_mirror {\n    path = ${JSON.stringify(providers)}\n  }\n}\n`,
  );

  const env = { PATH: [bin, process.env.PATH].join(delimiter), HOME: home, [INSIDE]: "1" };
  isolateEnvironment(env);
  Object.assign(env, {
    TF_CLI_CONFIG_FILE: cliConfig,
    AWS_ACCESS_KEY_ID: "dummy",
    AWS_SECRET_ACCESS_KEY: "dummy",
    // As local mode gives its tasks.
    AWS_REGION: "us-east-1",
  });

  const unshare = ["--net", ...(process.getuid?.() === 0 ? [] : ["--map-root-user"])];
  const offline = [...unshare, "sh", "-c", 'PATH="$PATH:/usr/sbin:/sbin" ip link set lo up && exec "$@"', "sh"];
  if (!keepNetwork && spawnSync("unshare", [...offline, "true"]).status !== 0) {
    throw new Error(
      "A network with only loopback could not be made, which takes Linux with `unshare` and `ip`. " +
        "If you trust the code with your network, add --keep-network.",
    );
  }
  const command = [process.execPath, ...process.execArgv, ...process.argv.slice(1)];
  const args = keepNetwork ? command : ["unshare", ...offline, ...command];
  return spawnSync("nice", args, { env, stdio: "inherit" }).status ?? 1;
}

function versionsNamedIn(source: string): string[] {
  const texts = readdirSync(source, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile() && /\.(tf|tofu|hcl)$/.test(entry.name))
    .map((entry) => readFileSync(join(entry.parentPath, entry.name), "utf8"));
  const named = texts.flatMap((text) => [...text.matchAll(/\bversion\s*=\s*"[=~> ]*(\d+\.\d+\.\d+)"/g)]);
  return [...new Set(named.flatMap(([, version]) => semver.valid(version) ?? []))];
}
