import { execFileSync } from "node:child_process";
import { createHash, randomBytes } from "node:crypto";
import { chmodSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import { create, extract } from "tar";
import { describe, expect, it, onTestFinished } from "vitest";
import { commitOf } from "../../src/adapters/git/make-commit.ts";
import { gitRemote } from "../../src/adapters/git/remote.ts";
import type { Tree } from "../../src/core/git/tree.ts";
import { stateDoubt } from "../../src/core/scheduling/state-doubt.ts";
import { listenOnLoopback } from "../../src/local/aws/loopback-server.ts";
import { gitProgram } from "../../src/local/git-host/git-program.ts";
import { answerSmartHttp } from "../../src/local/git-host/smart-http.ts";
import { type GitRepository, gitRepository } from "../support/git-repository.ts";
import { useRunner, valuesIn } from "../support/runner-task.ts";
import { packsOfTree, treeWith } from "../support/snapshots.ts";

const runner = useRunner();
const MAIN = "refs/heads/main";
const ORIGIN = "https://git.example.com/acme/infra.git";
const ONE_RESOURCE = { "app/main.tf": `resource "terraform_data" "a" {}` };
const beforePlan = (run: string) => ({ layer: { hooks: { beforePlan: [{ run }] } } });

function repositoryWith(...commits: Record<string, string | null>[]): GitRepository {
  const repository = gitRepository();
  onTestFinished(repository.remove);
  for (const files of commits) repository.commit("main", files);
  return repository;
}

async function remoteOf({ directory }: GitRepository) {
  const server = await listenOnLoopback([0]);
  server.serve((request) => answerSmartHttp(gitProgram(), directory, request));
  const remote = gitRemote(server.url, "");
  onTestFinished(() => remote.close().then(() => server.close()));
  return remote;
}

const treeOf = async (repository: GitRepository): Promise<Tree> =>
  (await (await remoteOf(repository)).fetch(MAIN)).tree;

/** What a script prints in the directory `app` of a real clone. */
function inClone(repository: GitRepository, script: string): string {
  const clone = join(runner.scratch(), "infra");
  repository.git("-c", "protocol.file.allow=always", "clone", "--recurse-submodules", "-b", "main", ".", clone);
  repository.git("-C", clone, "remote", "set-url", "origin", ORIGIN);
  const env = { PATH: process.env.PATH, HOME: runner.scratch() };
  return execFileSync("sh", ["-ec", script], { cwd: join(clone, "app"), env }).toString();
}

/** Asks in the plan and again from a provisioner. */
const ASKING = {
  "app/main.tf": `
    resource "terraform_data" "a" {
      provisioner "local-exec" { command = "sh -e ../ask.sh > \\"$ANSWERS\\"" }
    }`,
};

async function answers(packs: Buffer[]): Promise<[string, string]> {
  const ANSWERS = join(runner.scratch(), "answers");
  const layer = runner.layer(packs, { ...beforePlan(`sh -e ../ask.sh > "$ANSWERS"`), env: { ANSWERS } });
  const planned = await layer.plan();
  expect(planned.report, planned.log).toMatchObject({ outcome: "planned" });
  const inPlan = readFileSync(ANSWERS, "utf8");
  writeFileSync(ANSWERS, "");
  const applied = await layer.apply(planned);
  expect(applied.report, applied.log).toMatchObject({ outcome: "applied" });
  return [inPlan, readFileSync(ANSWERS, "utf8")];
}

describe("a run's checkout", () => {
  it("has a clone's files, and git answers as in a clone", async () => {
    const script = `
      git diff-index --quiet HEAD
      git rev-parse HEAD; git rev-parse --short HEAD; git rev-parse --abbrev-ref HEAD; git rev-parse HEAD:app
      basename "$(git rev-parse --show-toplevel)"; git rev-parse origin/HEAD @{u}
      git branch --show-current; git remote -v; git remote get-url origin; git config remote.origin.url
      git log -1 --format='%H %h %P %an %ae %cI %s'; git show -s --format=%ct; git describe --always --tags --dirty
      git status --porcelain; git diff; git ls-files -s ..; git submodule status
      cd ..; od -c boot.ps1 stamped.txt; ./tool; readlink absolute dangling inward; cat inward/main.tf; ls -A . vendor/m
      cd vendor/m; od -c m.bat; cat .git; git rev-parse HEAD --abbrev-ref HEAD; git remote get-url origin`;
    const inner = repositoryWith({ ".gitattributes": "*.bat eol=crlf\n" }, { "m.bat": "a\nb\n", "m.ps1": "a\n" });
    const repository = repositoryWith({
      ...ASKING,
      ".gitattributes": "*.ps1 text eol=crlf\nstamped.txt ident\n",
      ".gitignore": ".terraform*\n",
      "ask.sh": script,
      "boot.ps1": "one\ntwo\n",
      "stamped.txt": "$Id$\n",
      tool: "#!/bin/sh\necho ran\n",
      "日本語/a b\\c\nd": "odd",
    });
    chmodSync(join(repository.directory, "tool"), 0o755);
    for (const [name, target] of Object.entries({ absolute: "/", dangling: "../nowhere.tf", inward: "app" }))
      symlinkSync(target, join(repository.directory, name));
    repository.git("-c", "protocol.file.allow=always", "submodule", "add", "--name", "m", inner.directory, "vendor/m");
    repository.commit("main", {});

    const submodule = { commit: inner.git("rev-parse", "HEAD"), url: inner.directory, tree: await treeOf(inner) };
    const tree = { ...(await treeOf(repository)), submodules: new Map([["vendor/m", submodule]]) };
    // A submodule's branches are not fetched, so only the name after its commit differs.
    const plain = (text: string) => text.replace(/(?<=vendor\/m) \(.*\)/, "");
    const expected = plain(inClone(repository, script));
    expect(expected).toContain("\\r");
    expect((await answers(await packsOfTree(tree))).map(plain)).toEqual([expected, expected]);
  });

  describe("asked about history", () => {
    const script = `
      git log -1 --format=%H -- .; git rev-list --count HEAD; git describe; git describe --tags --abbrev=0; git tag
      git log --format=%s%d; git diff --name-only HEAD~2; git diff HEAD~1`;
    function repositoryWithHistory(): GitRepository {
      const repository = repositoryWith({ ...ASKING, "ask.sh": script }, { note: "1" });
      repository.git("tag", "-a", "-m", "One", "v1.0.0");
      repository.git("config", "uploadpack.allowFilter", "true");
      repository.commit("side", { other: "1" });
      repository.git("tag", "on-the-side");
      for (const note of ["2", "3", "4"]) repository.commit("main", { note });
      return repository;
    }

    it("answers as a clone does when the snapshot has it", async () => {
      const repository = repositoryWithHistory();
      const expected = inClone(repository, script);
      expect(await answers(await packsOfTree(await treeOf(repository), true))).toEqual([expected, expected]);
    });

    it.each([
      ["git log -1 --format=%H -- .", false],
      ["git rev-list --count HEAD", false],
      ["git describe --always --tags", false],
      ["git show HEAD~2:note", true],
    ])("blocks the layer on `%s`, though the script hides the error", async (question, history) => {
      const packs = await packsOfTree(await treeOf(repositoryWithHistory()), history);
      const { report } = await runner.layer(packs, beforePlan(`${question} 2>/dev/null || echo unknown`)).plan();
      expect(report).toMatchObject({ cause: "refused", message: expect.stringContaining(`\`${question}\` needs`) });
    });
  });

  it("has a merge commit as HEAD for a pull request that is behind its base", async () => {
    const repository = repositoryWith(ONE_RESOURCE);
    const head = repository.commit("change", { "app.txt": "theirs", "app/sub/x": "x" });
    const base = repository.commit("main", { ours: "ours" });
    const merge = await (await remoteOf(repository)).merge({ ref: MAIN, commit: base }, "refs/heads/change");
    const asked = beforePlan("git log -1 --format='<%T %P>'; git status --porcelain | sed s/^/dirty/");
    const { log } = await runner.layer(await packsOfTree((merge as { merged: Tree }).merged), asked).plan();
    expect(log).toContain(`<${repository.git("merge-tree", "--write-tree", base, head)} ${base} ${head}>`);
    expect(log).not.toMatch(/^dirty/m);
  });
});

describe("Git LFS and what could not be fetched", () => {
  const content = randomBytes(3000);
  const sha256 = (bytes: Buffer | string) => createHash("sha256").update(bytes).digest("hex");
  const pointer = (bytes: Buffer | string) =>
    `version https://git-lfs.github.com/spec/v1\noid sha256:${sha256(bytes)}\nsize ${bytes.length}\n`;

  function packsWith(code: string): Promise<Buffer[]> {
    const files = treeWith({
      ".gitattributes": "*.bin filter=lfs -text\n",
      "app/main.tf": code,
      "data/here.bin": pointer(content),
      "data/twin.bin": pointer(content),
      "data/gone.bin": pointer("gone"),
      "data/unlisted.bin": pointer("unlisted"),
      people: "",
    });
    const open = async () => Readable.from([content.subarray(0, 1000), content.subarray(1000)]);
    return packsOfTree({
      ...files,
      files: new Map(files.files).set("people", "submodule"),
      lfs: new Map([["data/here.bin", { oid: sha256(content), size: content.length, open }]]),
      missing: new Map([
        ["people", "is a submodule that could not be fetched: its host answered 404"],
        ["data/gone.bin", "is a Git LFS file that could not be fetched: the server has no such object"],
      ]),
    });
  }

  it("gives a layer the content, and lets it run beside what is missing", async () => {
    const code = `output "sums" { value = [filesha256("../data/here.bin"), filesha256("../data/twin.bin")] }`;
    const layer = runner.layer(
      await packsWith(code),
      beforePlan(`changes=$(git status --porcelain) && test -z "$changes"`),
    );
    expect(valuesIn(await layer.apply(await layer.plan()))).toEqual({ sums: [sha256(content), sha256(content)] });
  });

  it.each([
    [
      'fileset("../people", "*.yaml")',
      "people, which is a submodule that could not be fetched: its host answered 404.",
    ],
    ['try(file("../data/gone.bin"), "")', "data/gone.bin, which is a Git LFS file that could not be fetched: the"],
    ['file("../data/unlisted.bin")', "data/unlisted.bin, which is a Git LFS file that was not fetched."],
  ])("blocks a layer that asks for %s", async (value, why) => {
    const { report } = await runner.layer(await packsWith(`output "it" { value = ${value} }`)).plan();
    expect(report).toMatchObject({ cause: "refused", message: expect.stringContaining(why) });
  });
});

describe("a saved plan", () => {
  it("holds only what the plan changed, and the apply finds the checkout as the plan left it", async () => {
    const outside = runner.scratch();
    const listing =
      "find . -name .git -prune -o -name app -prune -o -printf '%p %y %m %l\\n' | sort; cat edited link/x";
    const layer = runner.layer(
      {
        ...ASKING,
        "ask.sh": `cd ..; ${listing}`,
        large: randomBytes(2 ** 20),
        edited: "old",
        deleted: "old",
        "folder/file": "old",
        link: { linkTo: outside },
      },
      {
        ...beforePlan(`cd ..; echo new > edited; rm -r deleted folder link; ln -s / folder; mkdir link empty
          echo x > link/x; cd app; sh ../ask.sh > "$ANSWERS.plan"`),
        env: { ANSWERS: join(outside, "answers") },
      },
    );
    const planned = await layer.plan();
    expect(planned.objects.get("saved-plan")!.length).toBeLessThan(50_000);
    expect((await layer.apply(planned, { job: { packs: 0 } })).report).toMatchObject({
      cause: "stale",
      mayHaveChanged: false,
    });
    expect((await layer.apply(planned)).report.outcome).toBe("applied");
    expect(readFileSync(join(outside, "answers"), "utf8")).toBe(readFileSync(join(outside, "answers.plan"), "utf8"));
    expect(execFileSync("ls", [outside]).toString()).toBe("answers\nanswers.plan\n");
  });
});

describe("after an upgrade from 0.2.0", () => {
  function tarOf(files: Record<string, string>): Buffer[] {
    const cwd = runner.scratch();
    mkdirSync(join(cwd, "app"));
    for (const [path, text] of Object.entries(files)) writeFileSync(join(cwd, path), text);
    return [create({ cwd, gzip: true, sync: true }, Object.keys(files)).read() as Buffer];
  }

  it("runs its snapshot in the former directory, and doubts the changes that come of the new one", async () => {
    const code = `
      resource "terraform_data" "path" { triggers_replace = path.cwd }
      resource "terraform_data" "name" { input = "app-\${basename(abspath(".."))}" }
      resource "terraform_data" "shop" { input = "checkout-v1" }`;
    const released = runner.layer(tarOf({ "app/main.tf": code }), {
      job: { clone: undefined, repository: "upgraded" },
    });
    const planned = await released.plan();
    expect(planned.text("plan-text")).toContain("app-checkout");
    expect(planned.report.doubts).toBeUndefined();
    expect((await released.apply(planned)).report.outcome).toBe("applied");

    const { repository, managedState } = planned.job;
    const today = runner.layer({ "app/main.tf": code.replace("v1", "v2") }, { job: { repository, managedState } });
    expect((await today.plan()).report.doubts).toEqual([
      expect.stringMatching(/^terraform_data.name, terraform_data.path would change because/),
    ]);
  });

  it("applies its saved plan, which holds the whole checkout", async () => {
    const layer = runner.layer(tarOf(ONE_RESOURCE), { job: { clone: undefined } });
    const planned = await layer.plan();
    const cwd = runner.scratch();
    extract({ cwd, sync: true }).end(planned.objects.get("saved-plan")!);
    writeFileSync(join(cwd, "checkout/app/main.tf"), ONE_RESOURCE["app/main.tf"]);
    const record = join(cwd, "kept/record.json");
    writeFileSync(record, JSON.stringify({ ...JSON.parse(readFileSync(record, "utf8")), checkout: undefined }));
    const archive = create({ cwd, gzip: true, sync: true }, ["checkout", "kept"]).read() as Buffer;
    planned.objects.set("saved-plan", archive);
    const savedPlanSha256 = createHash("sha256").update(archive).digest("hex");
    expect((await layer.apply(planned, { job: { savedPlanSha256 } })).report.outcome).toBe("applied");
  });

  it("gives Terragrunt the repository's name and commit, and holds a state that moves with the name", async () => {
    const states = runner.scratch();
    const files = (word: string) => ({
      "app/main.tf": `variable "word" {}\nresource "terraform_data" "a" { input = var.word }`,
      "app/terragrunt.hcl": `
        remote_state {
          backend  = "local"
          generate = { path = "backend.tf", if_exists = "overwrite" }
          config   = { path = "${states}/\${basename(get_repo_root())}/app.tfstate" }
        }
        inputs = { word = ${word} }`,
    });
    const options = { layer: { engine: "terragrunt" }, job: { localState: true } } as const;
    const before = await runner.layer(tarOf(files('"hello"')), options).plan({ job: { clone: undefined } });
    expect(before.report.stateAddress, before.log).toContain("/checkout/app.tfstate");

    const asked = files('run_cmd("--terragrunt-quiet", "git", "rev-parse", "HEAD")');
    const own = treeWith({ ...asked, "docs/root.hcl": { linkTo: "/" }, people: "" });
    const missing = new Map([["people", "Its host answered 404."]]);
    const tree = { ...own, files: new Map(own.files).set("people", "submodule"), missing };
    const after = await runner.layer(await packsOfTree(tree), options).plan();
    expect(after.report.stateAddress, after.log).toContain("/infra/app.tfstate");
    expect(after.text("plan-text")).toContain(commitOf(tree).id);

    const state = { address: before.report.stateAddress, hasResources: true };
    const plan = { hasChanges: true, stateAddress: after.report.stateAddress, stateIsEmpty: true };
    expect(stateDoubt({ state, definition: after.job.layer }, plan)).toMatch(/is now looked for at/);
  });
});
