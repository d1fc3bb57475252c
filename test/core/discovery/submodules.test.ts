import { describe, expect, it } from "vitest";
import { discover } from "../../../src/core/discovery/discover.ts";
import { globEnters } from "../../../src/core/discovery/glob.ts";
import { backend, calls, discovered, output, RESOURCE } from "../../support/discovered.ts";
import { type Files, link, memoryTree } from "../../support/memory-tree.ts";

const SUBMODULE = { kind: "submodule", content: "" } as const;
const CAUSE = "could not be fetched: access was denied";
const rule = (text: string) => ({ "tostada.yaml": `layers: [${text}]` });
const unit = (text: string) => ({ "app/terragrunt.hcl": text });
const code = (text: string) => ({ "app/main.tf": RESOURCE + text });

describe("a submodule that was fetched", () => {
  const FILES = {
    "app/main.tf": calls("../vendor"),
    "vendor/main.tf": calls("./parts/a"),
    "vendor/parts/a/main.tf": RESOURCE,
    "vendor/live/prod/main.tf": backend("theirs"),
    "vendor/broken/main.tf": "resource {{",
    "vendor/units/db/terragrunt.hcl": `terraform { source = "\${get_repo_root()}//parts/a" }`,
    "vendor/units/out/terragrunt.hcl": `terraform { source = "../../../app" }`,
    "vendor/stack/terragrunt.stack.hcl": `unit "db" {\n source = "../units/db"\n path = "db"\n}`,
  };
  const withVendor = (files: Files) =>
    discover({
      ...memoryTree(files),
      submodules: new Map([["vendor", { commit: "c", url: "u", tree: memoryTree({}) }]]),
    });

  it("is input to those that reach it, and has no layers or problems of its own", async () => {
    const { layers, problems, notes } = await withVendor({ ...FILES, ...rule("{ match: '**', watch: [] }") });
    expect(problems).toEqual([]);
    expect(layers).toMatchObject([{ id: "app", inputs: ["app/main.tf", "vendor/main.tf", "vendor/parts/a/main.tf"] }]);
    expect(notes).toContainEqual({
      file: "vendor/live/prod",
      line: 1,
      message: expect.stringContaining("is in a submodule"),
    });
  });

  it("runs what an exact match names, with the submodule as its repository", async () => {
    const { layers, problems } = await withVendor({
      ...FILES,
      ...rule("{ match: vendor/live/prod }, { match: vendor/units/db }"),
    });
    expect([layers.map(({ id }) => id), problems]).toEqual([["app", "vendor/live/prod", "vendor/units/db"], []]);
    expect(layers[2]?.inputs).toContain("vendor/parts/a/main.tf");
  });
});

describe("what could not be fetched", () => {
  const brokenBy = async (path: string, files: Files, missing = [path]) => {
    const tree = memoryTree({ "other/main.tf": RESOURCE, [path]: SUBMODULE, ...files });
    const { layers } = await discover({ ...tree, missing: new Map(missing.map((one) => [one, CAUSE])) });
    expect(layers.map(({ id }) => id)).toContain("other");
    return layers.flatMap(({ id, broken }) => (broken ? `${id}: ${broken.message}` : []));
  };

  it.each<[string, Files]>([
    ["a source", code(calls("../lib/v"))],
    ["a source inside it", code(calls("../lib/v/modules/a"))],
    ["a module's module", { ...code(calls("../modules/a")), "modules/a/main.tf": calls("../../lib/v") }],
    ["an unknown source", code(`variable "n" {}\n${calls("../lib/${var.n}/a")}`)],
    ["a file with a fallback", code(output(`try(file("../lib/v/a.json"), "")`))],
    ["fileexists", code(output(`fileexists("../lib/v/a.json")`))],
    ["a fileset in it", code(output(`fileset("../lib/v/people", "*")`))],
    ["a fileset above it", code(output(`fileset("../lib", "*/people/*.json")`))],
    ["a fileset of any depth", code(output(`fileset("..", "**/*.json")`))],
    ["a partly unknown path above it", code(output(`file("../lib/\${data.a.b.c}.json")`))],
    ["a partly unknown path in it", code(output(`file("../lib/v/data/\${data.a.b.c}.json")`))],
    ["a directory above it", code(`data "archive_file" "a" { source_dir = "../lib" }`)],
    ["a link", { ...code(""), "app/data": link("../lib/v/data") }],
    ["a fileset through a link", { ...code(output(`fileset("../l", "*/*.json")`)), "l/x": link("../lib/v") }],
    ["a linked file of code", { ...code(""), "app/more.tf": link("../lib/v/more.tf") }],
    ["varFiles", { ...code(""), ...rule("{ match: app, varFiles: [lib/v/a.tfvars] }") }],
    ["watch", { ...code(""), ...rule("{ match: app, watch: ['lib/*/a.json'] }") }],
    ["dependsOn", { ...code(""), ...rule("{ match: app, dependsOn: [lib/v/net] }") }],
    ["a Terragrunt source", unit(`terraform { source = "../lib/v//a" }`)],
    ["an include", unit(`include { path = "../lib/v/root.hcl" }`)],
    ["a configuration with a fallback", unit(`locals { a = read_terragrunt_config("../lib/v/a.hcl", {}) }`)],
    ["find_in_parent_folders", unit(`locals { a = find_in_parent_folders("lib/v/a.hcl", "none") }`)],
    ["a dependency", unit(`dependency "a" { config_path = "../lib/v/net" }`)],
    [
      "a dependency that is no layer",
      {
        ...unit(`dependency "a" { config_path = "../base" }`),
        "base/terragrunt.hcl": `include { path = "../lib/v/root.hcl" }`,
        ...rule("{ match: base, ignore: true }"),
      },
    ],
  ])("breaks the layer that reaches it by %s, and no other", async (_, files) => {
    expect(await brokenBy("lib/v", files)).toEqual([`app: lib/v ${CAUSE}`]);
  });

  it.each<[string, Files]>([
    ["a fileset that stays above it", code(output(`fileset("../lib", "*.json")`))],
    ["a fileset beside it", code(output(`fileset("../lib", "{a,b}/**")`))],
    ["a partly unknown path beside it", code(output(`file("../lib/a-\${data.a.b.c}.json")`))],
    ["a source that only copies it", { ...unit(`terraform { source = "../lib//a" }`), "lib/a/main.tf": RESOURCE }],
    ["a source beside it", { ...code(calls("../lib/a")), "lib/a/main.tf": RESOURCE }],
  ])("does not break a layer with %s", async (_, files) => {
    expect(await brokenBy("lib/v", files)).toEqual([]);
  });

  it("keeps a layer inside it listed, and those of a stack", async () => {
    const stack = { "prod/terragrunt.stack.hcl": `unit "db" {\n source = "../v/db"\n path = "db"\n}` };
    expect(await brokenBy("v", { ...stack, ...rule("{ match: v/net, workspaces: [a] }") })).toEqual([
      `prod/.terragrunt-stack/db: v ${CAUSE}`,
      `v/net@a: v ${CAUSE}`,
    ]);
  });

  it("does not run a directory that a unit's missing include may name as its source", async () => {
    const files = {
      ...unit(`include { path = "../v/root.hcl" }`),
      "lib/db/main.tf": `variable "size" { default = 1 }\n${RESOURCE}`,
    };
    expect(await brokenBy("v", files)).toEqual([`app: v ${CAUSE}`, `lib/db: v ${CAUSE}`]);
  });

  it("names a Git LFS file as the cause, rather than the syntax of its pointer", async () => {
    const files = { ...code(""), "app/terraform.tfvars": "version https://git-lfs.github.com/spec/v1" };
    expect(await brokenBy("app/terraform.tfvars", files)).toEqual([`app: app/terraform.tfvars ${CAUSE}`]);
  });

  it("lets a layer hold a submodule that a clone leaves empty too, but not use it", async () => {
    expect(await brokenBy("app/v", code(""))).toEqual([`app: app/v ${CAUSE}`]);
    expect(await brokenBy("app/v", code(""), [])).toEqual([]);
    expect(await brokenBy("app/v", code(calls("./v")), [])).toEqual([expect.stringContaining("`update = none`")]);
  });
});

it.each([
  ["a/b/*", true],
  ["*/*/c", true],
  ["a/**", true],
  ["**/c", true],
  ["a/*", false],
  ["a/b", false],
  ["a", false],
  ["c/**", false],
])("tells whether %s can match inside a/b", (glob, enters) => {
  expect(globEnters(glob)("a/b")).toBe(enters);
});

it("reports a link to an absolute path only for a layer that reads it", async () => {
  const { problems, broken, ids } = await discovered({
    "tools/python": link("/usr/bin/python3"),
    "other/main.tf": RESOURCE,
    "app/main.tf": output(`file("../tools/python")`),
  });
  expect([ids, broken]).toEqual([["app", "other"], []]);
  expect(problems).toEqual([expect.stringMatching(/^app\/main.tf:2: .*leads out of the repository/)]);
});
