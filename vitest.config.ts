import { readdirSync, readFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";
import { isolateEnvironment } from "./src/local/tools/isolate-environment.ts";

// The workers, and all that they start, inherit this process's environment.
isolateEnvironment(process.env);
// Tests reach only loopback, and Node would read these certificates at each of its many starts.
delete process.env.NODE_EXTRA_CA_CERTS;

// Vitest prints a failure with this, and Node 20 lacks it.
Map.groupBy ??= (items, keyOf) => {
  const groups = new Map();
  [...items].forEach((item, at) => groups.set(keyOf(item, at), [...(groups.get(keyOf(item, at)) ?? []), item]));
  return groups;
};

/** These replace a module, or load a handler that reads its environment once. All others share a worker and what it has loaded. */
const ALONE = readdirSync("test", { recursive: true, encoding: "utf8" })
  .map((path) => `test/${path}`)
  .filter((path) => path.endsWith(".test.ts") && /^vi\.mock\(/m.test(readFileSync(path, "utf8")))
  .concat("test/lambdas/webhook.test.ts");

/** Their many threads each do too little for V8's optimising compiler to pay for itself. */
const STORIES = "test/e2e/**/*.test.ts";

export default defineConfig({
  test: {
    projects: [
      {
        extends: true,
        test: { name: "parts", include: ["test/**/*.test.ts"], exclude: [...ALONE, STORIES], isolate: false },
      },
      { extends: true, test: { name: "alone", include: ALONE } },
      { extends: true, test: { name: "e2e", include: [STORIES], execArgv: ["--no-opt"] } },
    ],

    setupFiles: ["test/support/quiet-log.ts"],
    testTimeout: 240_000,
    hookTimeout: 240_000,
    // Many tests run several engines at once, so a worker needs more than one core.
    maxWorkers: Math.min(4, Math.max(2, Math.floor(availableParallelism() / 2))),
  },
});
