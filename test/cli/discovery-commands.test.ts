import { mkdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from "vitest";
import { runCli } from "../../src/cli/program.ts";
import { calls, output, RESOURCE } from "../support/discovered.ts";
import { type GitRepository, gitRepository } from "../support/git-repository.ts";
import { scratchDirectory } from "../support/scratch-directory.ts";

async function tostada(...args: string[]) {
  const printed = { stdout: "", stderr: "" };
  const spies = (["stdout", "stderr"] as const).map((stream) =>
    vi.spyOn(process[stream], "write").mockImplementation((text) => Boolean((printed[stream] += String(text)))),
  );
  try {
    return { code: await runCli(["node", "tostada", ...args]), ...printed };
  } finally {
    process.exitCode = undefined;
    for (const spy of spies) spy.mockRestore();
  }
}

let repository: GitRepository;
beforeAll(() => {
  repository = gitRepository();
  repository.commit("main", {
    "db/main.tf": calls("../modules/m"),
    "modules/m/main.tf": calls("acme/vpc/aws"),
    "app/terragrunt.hcl": 'dependencies {\n  paths = ["../${get_env("UP", "db")}"]\n}\n',
    'odd "one"/main.tf': RESOURCE,
  });
  repository.commit("change", { "modules/m/more.tf": output("1") });
  repository.commit("broken", { "tostada.yaml": "layer: []\n" });
  repository.commit("main", { 'odd "one"/main.tf': output("2") });
});
afterAll(() => repository.remove());

describe("discover", () => {
  it("prints a table, and names sources that can move", async () => {
    expect((await tostada("discover", repository.directory)).stdout.split("\n")).toEqual([
      "LAYER      ENGINE      FILES  DEPENDS ON",
      "app        terragrunt  1      db",
      "db         opentofu    2",
      'odd "one"  opentofu    1',
      "",
      "Sources that can change with no commit here:",
      "  modules/m/main.tf:2: acme/vpc/aws (no version)",
      "",
      "3 layers, 1 edge, 0 problems.",
      "",
    ]);
  });

  it("prints JSON, takes an environment, and exits with 1 on a problem", async () => {
    const { code, stdout } = await tostada("discover", repository.directory, "--json", "--env", "UP=none");
    const { layers, problems } = JSON.parse(stdout);
    expect([code, layers[0]]).toEqual([1, { id: "app", path: "app", engine: "terragrunt", dependsOn: [] }]);
    expect(problems).toEqual([
      { file: "app/terragrunt.hcl", line: 2, message: expect.stringContaining('"../none" does not exist') },
    ]);
  });

  it("needs no git, and follows no link out of the directory", async () => {
    const directory = scratchDirectory();
    mkdirSync(join(directory, "a/.terraform"), { recursive: true });
    writeFileSync(join(directory, "a/.terraform/x.tf"), "broken {");
    writeFileSync(join(directory, "a/main.tf"), `${"# padding\n".repeat(50_000)}${output('file("../data")')}`);
    writeFileSync(join(directory, "data"), "");
    symlinkSync(repository.directory, join(directory, "a/out"));
    const { layers, problems, notes } = JSON.parse((await tostada("discover", directory, "--json", "--inputs")).stdout);
    expect({ layers, problems, notes }).toMatchObject({
      layers: [{ inputs: ["a/main.tf", "a/out", "data"] }],
      problems: [],
      notes: [{ file: "a/out" }],
    });
  });
});

describe("affected", () => {
  it("compares the head with the merge base, not with the base's tip", async () => {
    const { code, stdout } = await tostada(
      "affected",
      repository.directory,
      "--base",
      "main",
      "--head",
      "change",
      "--json",
    );
    expect([code, JSON.parse(stdout).layers]).toEqual([
      0,
      [
        { id: "app", change: "upstream", because: ["db"] },
        { id: "db", change: "changed", because: ["modules/m/more.tf"] },
      ],
    ]);
  });

  it("says why in a table", async () => {
    const { stdout } = await tostada("affected", repository.directory, "--base", "HEAD~1");
    expect(stdout).toContain('odd "one"  changed  odd "one"/main.tf\n\n1 layer affected since');
  });

  it("does not take a module that has lost its last caller for a new layer", async () => {
    const own = gitRepository();
    onTestFinished(() => own.remove());
    own.commit("main", { "app/main.tf": calls("../lib/queue"), "lib/queue/main.tf": RESOURCE });
    own.commit("main", { "app/main.tf": RESOURCE });
    const { stdout } = await tostada("affected", own.directory, "--base", "HEAD~1", "--json");
    expect(JSON.parse(stdout).layers).toMatchObject([{ id: "app", change: "changed" }]);
  });

  it("says that uncommitted edits are left out", async () => {
    const note = async () => (await tostada("affected", repository.directory, "--base", "HEAD~1")).stderr;
    expect(await note()).not.toContain("uncommitted");
    const file = join(repository.directory, "db/new.tf");
    writeFileSync(file, "");
    expect(await note().finally(() => rmSync(file))).toContain("uncommitted changes, which are left out");
  });

  it("reports no layer as removed when tostada.yaml breaks", async () => {
    const { code, stdout } = await tostada(
      "affected",
      repository.directory,
      "--base",
      "main",
      "--head",
      "broken",
      "--json",
    );
    expect([code, JSON.parse(stdout)]).toMatchObject([
      1,
      { layers: [], problems: [{ file: "tostada.yaml", line: 1 }] },
    ]);
  });
});

it.each([
  ["mermaid", ['  n2["odd #34;one#34;"]', "  n1 -.-> n0"]],
  ["dot", ['  "odd \\"one\\"";', '  "db" -> "app" [style=dotted];']],
])("graph draws %s", async (format, lines) => {
  const { stdout } = await tostada("graph", repository.directory, "--format", format);
  expect(stdout.split("\n")).toEqual(expect.arrayContaining(lines));
});

it.each([
  [{}, 0, /has neither deployment.yaml nor tostada.yaml/],
  [{ "tostada.yaml": "layers:\n  - match: a\n" }, 0, /^tostada.yaml is valid/],
  [{ "tostada.yaml": "layers:\n  - match: a\n    wach: []\n" }, 1, /^tostada.yaml:3: .*did you mean "watch"/],
  [
    { "main.tf": RESOURCE, "tostada.yaml": "layers:\n  - match: .\n    dependsOn: [a]\n" },
    1,
    /^tostada.yaml:3: "a" is not a layer/,
  ],
  [{ "deployment.yaml": "profiles: {}\nrepositorys: []\n" }, 1, /^deployment.yaml:2: .*did you mean "repositories"/m],
  [{ "tostada.yml": "" }, 1, /^tostada.yml:1: rename this file to tostada.yaml/],
])("validate %j", async (files, code, stdout) => {
  const directory = scratchDirectory();
  for (const [name, text] of Object.entries<string>(files)) writeFileSync(join(directory, name), text);
  expect(await tostada("validate", directory)).toMatchObject({ code, stdout: expect.stringMatching(stdout) });
});

it.each([
  [["discover", "no/such/directory"], "is not a directory"],
  [["discover", "--env", "x"], "Expected NAME=value"],
  [["affected", "<repository>", "--base", "none"], "none is not a commit"],
  [["graph", "--format", "svg"], "mermaid, dot"],
])("%j is bad usage", async (args, message) => {
  const result = await tostada(...args.map((arg) => arg.replace("<repository>", repository.directory)));
  expect(result).toEqual({ code: 2, stdout: "", stderr: expect.stringContaining(message) });
});

it("contracts shows both directions for a directory, and discover shows the edges", async () => {
  const directory = scratchDirectory();
  for (const layer of ["db", "web"]) {
    mkdirSync(join(directory, layer));
    writeFileSync(join(directory, layer, "main.tf"), RESOURCE);
  }
  const write = (output: string) =>
    writeFileSync(
      join(directory, "tostada.yaml"),
      `layers:
  - { match: db, provides: { host: { type: string }, port: {} } }
  - match: web
    consumes:
      db_host: { from: db, output: ${output} }
      domain: { from: "store:web/domain" }
      vpc: { from: "network:vpc", output: id }
`,
    );
  write("host");
  expect((await tostada("contracts", directory)).stdout.split("\n")).toEqual([
    "LAYER  PROVIDES  TYPE    CONSUMED BY",
    "db     host      string  web",
    "db     port      any     nobody",
    "",
    "LAYER  CONSUMES  FROM              OUTPUT",
    "web    db_host   db                host",
    "web    domain    store:web/domain",
    "web    vpc       network:vpc       id",
    "",
  ]);
  expect((await tostada("discover", directory)).stdout).toContain(
    "db (host), store:web/domain (domain), network:vpc (id)",
  );

  write("hots");
  const { code, stdout } = await tostada("contracts", directory, "--json");
  expect([code, JSON.parse(stdout)]).toMatchObject([
    1,
    { layers: [{ id: "db" }, { id: "web" }], problems: [{ line: 5 }] },
  ]);
  expect((await tostada("validate", directory)).stdout).toMatch(/^tostada.yaml:5: "web" consumes db_host from "db"/);
});
