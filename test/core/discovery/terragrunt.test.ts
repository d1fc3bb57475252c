import { execFileSync } from "node:child_process";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { affectedBy, calls, discovered, RESOURCE } from "../../support/discovered.ts";
import { gitRepository } from "../../support/git-repository.ts";
import type { Files } from "../../support/memory-tree.ts";

const block = (head: string, ...lines: string[]) => `${head} {\n${lines.map((line) => `  ${line}\n`).join("")}}\n`;
const include = (file: string, ...lines: string[]) =>
  block(`include "${file.split(".")[0]}"`, `path = find_in_parent_folders("${file}")`, ...lines);
const needs = (path: string, ...lines: string[]) => block('dependency "up"', `config_path = ${path}`, ...lines);
const source = (address: string) => block("terraform", `source = ${address}`);
const UPSTREAMS = { "live/db/terragrunt.hcl": "", "live/cache/terragrunt.hcl": "" };

const EDGES: [string, string, string[], Record<string, string>?][] = [
  ["a literal path", needs('"../db"'), ["db"]],
  ["a path to the file", needs('"../db/terragrunt.hcl"'), ["db"]],
  ["dependencies", block("dependencies", 'paths = [for n in ["db", "cache"] : "../${n}"]'), ["cache", "db"]],
  ["a disabled dependency", needs('"../db"', 'enabled = get_env("STAGE") == "prod"'), []],
  ["the environment", needs('"../${get_env("STAGE") == "test" ? "db" : "cache"}"'), ["db"]],
  ["a default for the environment", needs('"../${get_env("UNSET", "cache")}"'), ["cache"]],
  ["the path functions", needs('"${get_repo_root()}/${dirname(get_path_from_repo_root())}/db"'), ["db"]],
  ["find_in_parent_folders", needs('find_in_parent_folders("db")'), ["db"]],
  [
    "an include's block",
    include("root.hcl"),
    ["db"],
    { "root.hcl": needs('"${get_parent_terragrunt_dir()}/live/db"') },
  ],
  [
    "an include's block that it replaces",
    include("root.hcl") + needs('"../cache"'),
    ["cache", "db"],
    { "root.hcl": needs('"../db"') },
  ],
  [
    "an exposed include",
    include("root.hcl", "expose = true") + needs('"../${include.root.locals.up}"'),
    ["db"],
    { "root.hcl": block("locals", 'up = lower("DB")') },
  ],
  [
    "read_terragrunt_config",
    block("locals", 'env = read_terragrunt_config(find_in_parent_folders("env.hcl"))') +
      needs('"../${local.env.locals.up}"'),
    ["cache"],
    { "live/env.hcl": block("locals", 'up = trimspace(file("up.txt"))'), "live/up.txt": "cache\n" },
  ],
  [
    "a fallback for a missing file",
    block("locals", 'c = read_terragrunt_config("none.hcl", { locals = { up = "db" } })') +
      needs('"../${local.c.locals.up}"'),
    ["db"],
  ],
  [
    "a pattern",
    block("locals", 'p = regex("/(?P<stage>[a-z]+)/app$", get_terragrunt_dir())') +
      needs('"../../${local.p.stage}/db"'),
    ["db"],
  ],
];

describe("a unit's edges", () => {
  it.each<[string, string, string[], Files?]>([
    ...EDGES,
    [
      "an include that is not merged",
      include("root.hcl", 'merge_strategy = "no_merge"'),
      [],
      { "root.hcl": needs('"../db"') },
    ],
    [
      "a deep merge",
      include("root.hcl", 'merge_strategy = "deep"') + block('dependency "up"', "mock_outputs = {}"),
      ["db"],
      { "root.hcl": needs('"../db"') },
    ],
    ["a feature flag", block('feature "f"', "default = false") + needs('"../db"', "enabled = feature.f.value"), []],
    ["a condition that only a run knows", needs('run_cmd("x") == "" ? "../db" : "../cache"'), ["cache", "db"]],
    [
      "a command beside a known path",
      block("locals", 'both = { a = run_cmd("x"), b = "../db" }') + needs("local.both.b"),
      ["db"],
    ],
    [
      "a dependency of a configuration that it reads",
      block("locals", 'c = read_terragrunt_config("../deps.hcl")'),
      ["db"],
      { "live/deps.hcl": needs('"db"') },
    ],
  ])("%s", async (_, code, upstreams, more = {}) => {
    const { layer, problems } = await discovered(
      { ...UPSTREAMS, ...more, "live/app/terragrunt.hcl": code },
      { STAGE: "test" },
    );
    expect({ dependsOn: layer("live/app").dependsOn, problems }).toEqual({
      dependsOn: upstreams.map((name) => `live/${name}`),
      problems: [],
    });
  });

  it("are those that Terragrunt finds, and its files are among the inputs", async () => {
    const files = Object.fromEntries(
      EDGES.flatMap(([, code, , more], at) =>
        Object.entries({ ...UPSTREAMS, ...more, "live/app/terragrunt.hcl": code }).map(([path, text]) => [
          `case${at}/${path}`,
          text,
        ]),
      ),
    );
    const repository = gitRepository();
    onTestFinished(repository.remove);
    repository.commit("main", files);
    const env = { PATH: process.env.PATH, STAGE: "test", AWS_EC2_METADATA_DISABLED: "true" };
    const json = execFileSync("terragrunt", ["find", "--json", "--dependencies", "--include", "--reading"], {
      cwd: repository.directory,
      env,
      stdio: "pipe",
    });
    const theirs: { path: string; dependencies?: string[]; reading?: string[] }[] = JSON.parse(json.toString());
    const { ids, layer } = await discovered(files, { STAGE: "test" });
    expect(ids).toEqual(theirs.map(({ path }) => path).toSorted());
    for (const { path, dependencies = [], reading = [] } of theirs) {
      expect(layer(path).dependsOn, path).toEqual(
        dependencies.map((one) => one.replace("/terragrunt.hcl", "")).toSorted(),
      );
      expect(layer(path).inputs, path).toEqual(expect.arrayContaining(reading.filter((file) => file in files)));
    }
  });

  it("read outputs only through a dependency block that fetches them", async () => {
    const code = needs('"../db"') + block('dependency "quiet"', 'config_path = "../cache"', "skip_outputs = true");
    const { layer } = await discovered({ ...UPSTREAMS, "live/app/terragrunt.hcl": code });
    expect(layer("live/app")).toMatchObject({
      dependsOn: ["live/cache", "live/db"],
      reads: [{ via: "dependency", layer: "live/db", name: "up" }],
    });
  });

  it("never come from the process's environment", async () => {
    vi.stubEnv("UP", "db");
    onTestFinished(() => void vi.unstubAllEnvs());
    const { edges } = await discovered({
      ...UPSTREAMS,
      "live/app/terragrunt.hcl": needs('"../${get_env("UP", "cache")}"'),
    });
    expect(edges).toEqual(["live/app < live/cache"]);
  });

  it("are a problem where they cannot be known, until tostada.yaml names them", async () => {
    const files = { ...UPSTREAMS, "live/app/terragrunt.hcl": needs('run_cmd("./where")') };
    expect((await discovered(files)).problems).toEqual([
      expect.stringMatching(/^live\/app\/terragrunt.hcl:2: .*known only in a run/),
    ]);
    const rules = { "tostada.yaml": "layers: [{match: live/app, dependsOn: [live/db]}]" };
    expect(await discovered({ ...files, ...rules })).toMatchObject({ problems: [], edges: ["live/app < live/db"] });
  });

  it("pass through an excluded unit, whose code the runner still needs", async () => {
    const exclude = block("exclude", "if = true", 'actions = ["all"]');
    const files = {
      "a/terragrunt.hcl": needs('"../b"'),
      "b/terragrunt.hcl": exclude + needs('"../c"'),
      "c/terragrunt.hcl": "",
    };
    const { ids, layer, notes } = await discovered(files);
    expect({ ids, notes }).toEqual({
      ids: ["a", "c"],
      notes: ["b/terragrunt.hcl:1: b is not a layer: `exclude` applies to it"],
    });
    expect(layer("a")).toMatchObject({ dependsOn: ["c"], reads: [] });
  });
});

describe("a unit's inputs", () => {
  const MODULES = {
    "modules/a/main.tf": calls("../b"),
    "modules/b/main.tf": RESOURCE,
    "modules/c/main.tf": RESOURCE,
    "v.tfvars": "a = 1",
    "s.sh": "",
  };
  const [A, B, C] = ["a", "b", "c"].map((name) => `modules/${name}/main.tf`) as [string, string, string];
  it.each<[string, string, string[], Files?]>([
    ["a source and what it calls, not all before //", source('"../modules//a"'), [A, B]],
    [
      "a source built from a local",
      block("locals", 'base = "${get_repo_root()}/modules"') + source('"${local.base}/c"'),
      [C],
    ],
    ["every source that an unknown may name", source('"../modules/${run_cmd("x")}"'), [A, B, C]],
    ["no remote source", source('"${get_env("HOST")}/modules//a?ref=v1.0.0"'), []],
    [
      "variable files",
      block(
        "terraform",
        block('extra_arguments "v"', 'optional_var_files = ["${get_terragrunt_dir()}/../v.tfvars", "none.tfvars"]'),
      ),
      ["v.tfvars"],
    ],
    [
      "a variable file among arguments",
      block("terraform", block('extra_arguments "v"', 'arguments = ["-var-file=${get_repo_root()}/v.tfvars"]')),
      ["v.tfvars"],
    ],
    [
      "a hook's script",
      block("terraform", block('before_hook "h"', 'execute = ["sh", "${get_repo_root()}/s.sh"]')),
      ["s.sh"],
    ],
    ["a command's script", block("locals", 'x = run_cmd("../s.sh")'), ["s.sh"]],
    ["an encrypted file", 'inputs = yamldecode(sops_decrypt_file("../s.sh"))\n', ["s.sh"]],
    [
      "a file beside the include that reads it",
      include("env/root.hcl").replace("env/root", "root"),
      ["env/root.hcl", "env/x"],
      { "env/root.hcl": 'inputs = { x = file("x") }\n', "env/x": "" },
    ],
    [
      "a file that an input names",
      source('"../modules/d"') + 'inputs = { name = "s" }\n',
      ["modules/d/main.tf", "s.sh"],
      { "modules/d/main.tf": 'variable "name" {}\nlocals {\n  s = file("${path.module}/../../${var.name}.sh")\n}\n' },
    ],
    ["not the whole repository for its root's name", "inputs = { root = get_repo_root() }\n", []],
  ])("%s", async (_, code, expected, more = {}) => {
    const { outside, problems } = await discovered({ ...MODULES, ...more, "u/terragrunt.hcl": code });
    expect({ inputs: outside("u"), problems }).toEqual({ inputs: expected, problems: [] });
  });
});

describe("which units are layers", () => {
  const child = block("include", "path = find_in_parent_folders()");
  it.each<[string, Files, string[]]>([
    [
      "not a parent, whatever it cannot evaluate alone",
      {
        "terragrunt.hcl": block("locals", 'e = file(find_in_parent_folders("env"))'),
        "a/env": "",
        "a/b/terragrunt.hcl": child,
      },
      ["a/b"],
    ],
    [
      "a parent with resources of its own",
      { "terragrunt.hcl": "", "main.tf": RESOURCE, "a/terragrunt.hcl": child },
      [".", "a"],
    ],
    [
      "a unit in JSON",
      { "terragrunt.hcl": "", "a/terragrunt.hcl.json": '{"include":{"root":{"path":"${find_in_parent_folders()}"}}}' },
      ["a"],
    ],
    [
      "one that may be excluded",
      { "a/terragrunt.hcl": block("exclude", 'if = timestamp() == ""', 'actions = ["all"]') },
      ["a"],
    ],
    [
      "one excluded only from destroy",
      { "a/terragrunt.hcl": block("exclude", "if = true", 'actions = ["destroy"]') },
      ["a"],
    ],
    ["not a module's example", { "modules/m/m.tf": "", "examples/a/terragrunt.hcl": "" }, []],
    ["an example of nothing", { "examples/a/terragrunt.hcl": "" }, ["examples/a"]],
    ["not a template that no stack uses", { "a/terragrunt.hcl": "inputs = { a = values.a }\n" }, []],
  ])("%s", async (_, files, ids) => {
    expect(await discovered(files)).toMatchObject({ ids, problems: [] });
  });
});

describe("stacks", () => {
  const unit = (name: string, address: string, ...lines: string[]) =>
    block(`unit "${name}"`, `source = "${address}"`, `path = "${name}"`, ...lines);
  const STACKS = {
    "root.hcl": "",
    "units/db/terragrunt.hcl": include("root.hcl") + source('"${get_repo_root()}/modules/db"'),
    "units/app/terragrunt.hcl": include("root.hcl") + needs("values.db"),
    "units/app/main.tf": RESOURCE,
    "modules/db/main.tf": RESOURCE,
    "stacks/service/terragrunt.stack.hcl":
      unit("db", "${get_repo_root()}/units/db") +
      unit("app", "${get_repo_root()}/units/app", "values = { db = values.db }"),
    "prod/terragrunt.stack.hcl":
      block('stack "s"', 'source = "../stacks/service"', 'path = "s"', 'values = { db = "../db" }') +
      unit("solo", "../units/db", "no_dot_terragrunt_stack = true"),
  };
  const [APP, DB] = ["app", "db"].map((name) => `prod/.terragrunt-stack/s/.terragrunt-stack/${name}`) as [
    string,
    string,
  ];

  it("give the units that Terragrunt generates", async () => {
    const { ids, edges, layer, problems } = await discovered(STACKS);
    expect({ edges, problems }).toEqual({ edges: [`${APP} < ${DB}`], problems: [] });
    expect(layer(APP)).toMatchObject({ stack: "prod" });

    const repository = gitRepository();
    onTestFinished(repository.remove);
    repository.commit("main", STACKS);
    const run = (...args: string[]) =>
      execFileSync("terragrunt", args, { cwd: `${repository.directory}/prod`, stdio: "pipe" }).toString();
    run("stack", "generate");
    const generated: { type: string; path: string }[] = JSON.parse(run("find", "--json"));
    expect(ids).toEqual(
      generated
        .filter(({ type }) => type === "unit")
        .map(({ path }) => `prod/${path}`)
        .toSorted(),
    );
  });

  it("give the units inside a source that is copied with no_validation", async () => {
    const { ids, problems } = await discovered({
      "live/terragrunt.stack.hcl": unit("all", "../units", "no_validation = true"),
      "units/app/code/terragrunt.hcl": "",
      "units/app/code/main.tf": 'resource "terraform_data" "a" {}',
    });
    expect({ ids, problems }).toEqual({ ids: ["live/.terragrunt-stack/all/app/code"], problems: [] });
  });

  it("tie a template to the units made from it", async () => {
    expect(await affectedBy(STACKS, { "units/app/main.tf": "" })).toEqual([
      { id: APP, change: "changed", because: ["units/app/main.tf"] },
    ]);
  });

  it("take edges from autoinclude, and from a dependency on a whole stack", async () => {
    const solo = unit("solo", "../units/db", block("autoinclude", needs("stack.s.path")));
    const stack = STACKS["prod/terragrunt.stack.hcl"].replace(/unit "solo".*/s, () => solo);
    const { layer, problems } = await discovered({ ...STACKS, "prod/terragrunt.stack.hcl": stack });
    expect([layer("prod/.terragrunt-stack/solo").dependsOn, problems]).toEqual([[APP, DB], []]);
  });

  it("guess the inputs and order of units from another repository", async () => {
    const stack =
      unit("db", "github.com/acme/units//db") +
      unit("app", "github.com/acme/units//app?ref=v1.0.0", 'values = { db = "../db" }');
    const { edges, layer } = await discovered({ "root.hcl": "", "prod/terragrunt.stack.hcl": stack });
    expect(edges).toEqual(["prod/.terragrunt-stack/app < prod/.terragrunt-stack/db"]);
    expect(layer("prod/.terragrunt-stack/db")).toMatchObject({
      inputs: ["prod/terragrunt.stack.hcl", "root.hcl"],
      floating: [{ source: "github.com/acme/units//db" }],
    });
  });

  it("keep their units, as broken, while the file does not parse", async () => {
    const { broken, problems } = await discovered({
      ...STACKS,
      "prod/terragrunt.stack.hcl": `${STACKS["prod/terragrunt.stack.hcl"]}oops\n`,
    });
    expect({ broken, problems: problems.length }).toEqual({ broken: [APP, DB, "prod/solo"], problems: 1 });
  });
});
