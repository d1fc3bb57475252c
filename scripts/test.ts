import { spawn } from "node:child_process";
import { once } from "node:events";
import { fileURLToPath } from "node:url";
import { putOnPath } from "../src/local/tools/program-path.ts";
import { installChromium } from "../test/support/chromium.ts";
import { earlyTerraform } from "../test/support/early-terraform.ts";
import { olderTofu, realProvider, zipped } from "../test/support/upstream-programs.ts";

const browser = installChromium();
await putOnPath(["tofu", "terraform", "terragrunt", "gitea", "git-lfs", "tflint", "opa"]);
// Installed and zipped now: no test waits for a download, and the stories run without the optimising compiler.
await zipped(await olderTofu(), "tofu");
await earlyTerraform();
for (const type of ["null", "random", "local", "time"] as const) await realProvider(type);
// Both may use apt, whose hooks can empty the cache that the other is filling.
await browser;
await putOnPath(["promtool"]);

const vitest = fileURLToPath(new URL("../node_modules/vitest/vitest.mjs", import.meta.url));
const tests = spawn(process.execPath, [vitest, "run", ...process.argv.slice(2)], { stdio: "inherit" });
for (const signal of ["SIGINT", "SIGTERM"] as const) process.on(signal, () => tests.kill(signal));
await once(tests, "exit");
process.exitCode = tests.exitCode ?? 1;
