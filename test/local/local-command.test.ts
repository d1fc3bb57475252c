import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, vi } from "vitest";
import { filesUnder } from "../../src/local/assembly.ts";
import { repositoryWith, statusesIn, tostadaLocal } from "../support/local-command.ts";
import { scratchDirectory } from "../support/scratch-directory.ts";

// A test here starts local mode up to three times.
vi.setConfig({ testTimeout: 300_000 });
const PATIENCE = { timeout: 140_000, interval: 200 };

const running = (command: string) => `resource "terraform_data" "it" {
  provisioner "local-exec" { command = ${JSON.stringify(command)} }
}`;

describe("refuses", () => {
  async function expectRefusal(message: string, ...args: string[]): Promise<void> {
    expect(await tostadaLocal(...args, "--once").ended).toEqual({
      code: 2,
      stdout: "",
      stderr: expect.stringContaining(message),
    });
  }

  it("a missing directory", () => expectRefusal("There is no directory", join(scratchDirectory(), "absent")));
  it("a plain directory", () => expectRefusal("is not a git repository", scratchDirectory()));
  it("a repository with no commits", () => expectRefusal("has no commits", repositoryWith({}).path));
  it("a limit that is no number", () => expectRefusal("whole number", ".", "--max-runs", "many"));
  it("a folder of a repository", async () => {
    const { path } = repositoryWith({ "README.md": "" });
    mkdirSync(join(path, "folder"));
    await expectRefusal(`a folder of ${path}`, join(path, "folder"));
  });
});

it("plans without applying, applies when asked, remembers, and exits 1 when a layer fails", async () => {
  const made = join(scratchDirectory(), "made");
  const { args, commit, git } = repositoryWith({ "app/main.tf": running(`echo once >> ${made}`) });

  const planned = await tostadaLocal(...args, "--once").ended;
  expect(planned).toMatchObject({ code: 0, stdout: expect.stringMatching(/^LAYER +STATUS +REASON\napp +pending /) });
  expect(existsSync(made)).toBe(false);

  const applied = await tostadaLocal(...args, "--once", "--apply", "--json").ended;
  expect([applied.code, statusesIn(applied)]).toEqual([0, { app: "in-sync" }]);

  commit("main", { "bad/main.tf": 'resource "terraform_data" "it" { input = var.undeclared }' });
  const checked = await tostadaLocal(...args, "--once", "--apply", "--drift", "--json").ended;
  expect([checked.code, statusesIn(checked)]).toEqual([1, { app: "in-sync", bad: "failed" }]);
  expect(checked.stderr.match(/\w+ of "app"/g)).toEqual(['plan of "app"']);
  expect(readFileSync(made, "utf8")).toBe("once\n");
  expect(git("status", "--porcelain", "--ignored")).toBe("");
});

it("serves, picks up a commit, and on Ctrl-C lets an apply save its state and unlock", async () => {
  const { args, commit, scratch } = repositoryWith({ "README.md": "" });
  const server = tostadaLocal(...args, "--apply");
  const [, url, token] = await vi.waitUntil(
    () => /ready at (\S+) with token (\S+)/.exec(server.output.stdout),
    PATIENCE,
  );
  expect((await tostadaLocal(...args, "--once").ended).stderr).toContain("Another local mode");

  const began = join(scratch, "began");
  commit("main", { "app/main.tf": running(`test -e ${began} || (touch ${began} && sleep 600)`) });
  await vi.waitUntil(() => existsSync(began), PATIENCE);
  const answer = await fetch(`${url}/api/v1/layers`, { headers: { authorization: `Bearer ${token}` } });
  expect(await answer.json()).toMatchObject({ layers: [{ repository: "my-infra", id: "app", status: "applying" }] });

  server.child.kill("SIGINT");
  expect((await server.ended).code).toBe(0);
  const stored = filesUnder(join(scratch, "data/objects")).filter((file) => /\.tfstate.*\.data$/.test(file));
  expect(stored.map((file) => JSON.parse(readFileSync(file, "utf8")).resources?.length)).toEqual([1]);

  const after = await tostadaLocal(...args, "--once", "--apply", "--json").ended;
  expect([after.code, statusesIn(after)]).toEqual([1, { app: "failed" }]);
  expect(after.stderr).not.toContain("apply of");
});
