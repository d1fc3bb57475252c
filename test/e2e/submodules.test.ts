import { execFileSync } from "node:child_process";
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { secretNames } from "../../src/core/config/secret-names.ts";
import { GITEA_OWNER, startGitea } from "../support/gitea.ts";
import { REPOSITORY, startInstallation } from "../support/installation.ts";
import { scratchDirectory } from "../support/scratch-directory.ts";
import { headOf, LFS, pin, repositoryWith } from "../support/submodules.ts";

const holding = (expression: string) => `resource "terraform_data" "it" {\n  triggers_replace = ${expression}\n}\n`;
const calls = (source: string) => `module "m" {\n  source = "${source}"\n}\n`;

it("plans no changes after the plain engine has applied a real clone with a private submodule and LFS", async () => {
  const gitea = await startGitea();
  onTestFinished(gitea.stop);
  const scratch = scratchDirectory();
  const backend = (name: string) =>
    `terraform {\n  backend "local" {\n    path = "${scratch}/${name}.tfstate"\n  }\n}\n`;

  const modules = repositoryWith({
    ".gitattributes": `*.bin ${LFS}`,
    "main.tf": holding('file("${path.module}/word.bin")'),
    "word.bin": "from the submodule's LFS",
  });
  await gitea.createRepository("modules", modules.directory);
  const repo = repositoryWith({
    ".gitattributes": `*.json ${LFS}\n*.ps1 text eol=crlf\n`,
    "module/main.tf": backend("module") + calls("../vendor"),
    "bytes/main.tf": backend("bytes") + holding('[file("boot.ps1"), jsondecode(file("data.json"))]'),
    "bytes/boot.ps1": "one\ntwo\n",
    "bytes/data.json": '{"size": 1}',
  });
  pin(repo, "vendor", headOf(modules), "../modules.git");
  const remote = await gitea.createRepository("infra", repo.directory);

  const clone = join(scratch, "infra");
  repo.git("-c", "filter.lfs.process=git-lfs filter-process", "clone", "--recurse-submodules", remote.pushUrl, clone);
  for (const layer of ["module", "bytes"])
    for (const args of [["init"], ["apply", "-auto-approve"]]) execFileSync("tofu", args, { cwd: join(clone, layer) });
  const states = () => ["module", "bytes"].map((name) => readFileSync(join(scratch, `${name}.tfstate`), "utf8"));
  const applied = states();
  expect(applied).toEqual([expect.stringContaining("submodule's LFS"), expect.stringContaining("one\\r\\ntwo")]);
  rmSync(clone, { recursive: true });

  const late = repositoryWith({ "main.tf": holding('"late"') });
  pin(repo, "late", headOf(late), "../late.git");
  const spy = `(env; cd ..; grep -r '' .git/config .git/modules/*/config .gitmodules; git remote -v) > ${scratch}/seen`;
  repo.commit("main", {
    "no-submodule/main.tf": backend("no-submodule") + calls("../late"),
    "no-object/main.tf": backend("no-object") + holding('file("data.json")'),
    "no-object/data.json": '"never uploaded"',
    "spy/main.tf": `resource "terraform_data" "it" {\n  provisioner "local-exec" {\n    command = "${spy}"\n  }\n}\n`,
  });
  repo.git("push", "--no-verify", remote.pushUrl, "main");

  const readOnly = await gitea.tokenFor(GITEA_OWNER, ["read:repository"]);
  const tostada = await startInstallation({
    host: { kind: "gitea", url: remote.url, token: gitea.token },
    repository: {
      apply: "auto",
      localState: true,
      allowedRemotes: [{ url: `${gitea.url}/acme/late`, secret: "late" }],
    },
    secrets: (prefix) => ({ [secretNames.remoteToken(prefix, REPOSITORY, "late")]: readOnly }),
  });
  onTestFinished(tostada.stop);
  await tostada.tick();
  expect(await tostada.layers()).toMatchObject({
    module: { status: "in-sync" },
    bytes: { status: "in-sync" },
    spy: { status: "in-sync" },
    "no-submodule": { status: "blocked", reason: expect.stringContaining("late is a submodule that could not be") },
    "no-object": { status: "blocked", reason: expect.stringContaining("git lfs push") },
  });
  expect(states()).toEqual(applied);
  const seen = readFileSync(join(scratch, "seen"), "utf8");
  expect(seen).toContain(remote.url);
  for (const form of [readOnly, gitea.token, btoa(`x-access-token:${gitea.token}`)])
    expect(seen + JSON.stringify(await tostada.mode.dump())).not.toContain(form);

  await gitea.createRepository("late", late.directory);
  repo.git("lfs", "push", "--all", remote.pushUrl);
  await tostada.tick();
  expect(new Set(Object.values(await tostada.statuses()))).toEqual(new Set(["in-sync"]));
  expect(readFileSync(join(scratch, "no-object.tfstate"), "utf8")).toContain("never uploaded");
  await tostada.expectSound();
});
