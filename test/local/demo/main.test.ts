import { execFile } from "node:child_process";
import { readdirSync } from "node:fs";
import { promisify } from "node:util";
import { expect, it } from "vitest";
import { scratchDirectory } from "../../support/scratch-directory.ts";

it("plays the whole story and leaves nothing behind", { timeout: 600_000 }, async ({ signal }) => {
  const temporary = scratchDirectory();
  const { stdout } = await promisify(execFile)(process.execPath, ["--import=tsx", "src/local/demo/main.ts"], {
    env: { ...process.env, TMPDIR: temporary },
    signal,
  });

  const told = [
    "8 layers planned: 16 to create",
    "wrote staging/database",
    "prod/database +host +string .* prod/app2",
    String.raw`database = database-[0-9a-f]{8}\.prod\.internal:5432`,
    String.raw`app1 +failed, runs \w+ +pending, runs`,
    "prod/app1: .*Waiting for staging/app1, in the stage before, whose apply failed",
    "prod/app1 has drifted",
    "all 8 layers are in sync",
    "tostada.js local",
    "tostada.js init",
  ];
  expect(stdout).toMatch(new RegExp(told.join("[^]*")));
  expect(stdout).not.toMatch(/<\/?(details|summary|code|sub)|```|\|:--/);
  expect(readdirSync(temporary).filter((name) => name.startsWith("tostada"))).toEqual([]);
});
