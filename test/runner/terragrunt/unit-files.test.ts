import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, it } from "vitest";
import { unitFiles } from "../../../src/runner/terragrunt/unit-files.ts";
import { scratchDirectory } from "../../support/scratch-directory.ts";

it("takes the file that discovery found for a computed name, and without one all that fit", async () => {
  const checkout = scratchDirectory();
  const unit = `include "env" { path = "../_env/\${basename(get_terragrunt_dir())}.hcl" }`;
  const files = { "app/terragrunt.hcl": unit, "db/terragrunt.hcl": "", "_env/app.hcl": "", "_env/db.hcl": "" };
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(checkout, path)), { recursive: true });
    writeFileSync(join(checkout, path), text);
  }
  const shared = async (discovered: string[]) =>
    (await unitFiles(checkout, "app", discovered)).map(({ file }) => file).filter((file) => !file.startsWith("app/"));
  expect(await shared(["_env/app.hcl", "app/terragrunt.hcl"])).toEqual(["_env/app.hcl"]);
  expect(await shared(["app/terragrunt.hcl"])).toEqual(["_env/app.hcl", "_env/db.hcl"]);
});
