import { describe, expect, it } from "vitest";
import { discover } from "../../../src/core/discovery/discover.ts";
import { LIMITS } from "../../../src/core/discovery/limits.ts";
import { calls, discovered, output, RESOURCE } from "../../support/discovered.ts";
import { type Files, link, memoryTree } from "../../support/memory-tree.ts";

const needs = (path: string) => `dependency "d" {\n  config_path = "${path}"\n}\n`;
const reads = (file: string) => `locals {\n  c = read_terragrunt_config("${file}")\n}\n`;
const lines = (count: number, line: (at: number) => string) =>
  Array.from({ length: count }, (_, at) => line(at)).join("\n");

describe("one fault is one problem, and other layers go on", () => {
  it.each<[string, Files, string, string[]]>([
    [
      "layers in a cycle",
      { "a/terragrunt.hcl": needs("../b"), "b/terragrunt.hcl": needs("../a") },
      "a/terragrunt.hcl:2: layers depend on each other in a cycle: a → b → a",
      ["a", "b"],
    ],
    [
      "a layer that needs itself",
      { "a/terragrunt.hcl": needs(".") },
      "a/terragrunt.hcl:2: layers depend on each other in a cycle: a → a",
      ["a"],
    ],
    [
      "a declared cycle",
      {
        "a/m.tf": "",
        "b/m.tf": "",
        "tostada.yaml": "layers:\n- {match: a, dependsOn: [b]}\n- {match: b, dependsOn: [a]}",
      },
      "tostada.yaml:2: layers depend on each other in a cycle: a → b → a",
      ["a", "b"],
    ],
    [
      "a module whose source is its own directory",
      { "a/m.tf": calls("./") },
      "a/m.tf:2: modules call each other in a cycle: a → a",
      ["a"],
    ],
    [
      "modules in a cycle",
      { "a/m.tf": calls("../modules/x"), "modules/x/m.tf": calls("../y"), "modules/y/m.tf": calls("../x") },
      "modules/y/m.tf:2: modules call each other in a cycle: modules/x → modules/y → modules/x",
      ["a"],
    ],
    [
      "configurations in a cycle",
      { "a/terragrunt.hcl": reads("x.hcl"), "a/x.hcl": reads("terragrunt.hcl") },
      "a/x.hcl:2: configurations read each other in a cycle",
      [],
    ],
    [
      "a broken module of two layers",
      { "a/m.tf": calls("../m"), "b/m.tf": calls("../m"), "m/m.tf": "\nx = = 1" },
      "m/m.tf:2: expected a value, but found =",
      ["a", "b"],
    ],
    [
      "a broken module that nobody uses",
      { "modules/m/m.tf": 'x = "' },
      "modules/m/m.tf:1: this string is not closed",
      [],
    ],
    [
      "a broken include",
      { "root.hcl": "a {", "a/terragrunt.hcl": 'include {\n  path = "../root.hcl"\n}\n' },
      "root.hcl:1: this block is never closed",
      ["a"],
    ],
    ["broken JSON", { "a/m.tf.json": '{\n"a": 1,\n}' }, "a/m.tf.json:3: expected a key in double quotes", ["a"]],
    ["a merge conflict", { "a/m.tf": `${RESOURCE}<<<<<<< HEAD\n` }, "a/m.tf:2: a merge conflict is left here", ["a"]],
    ["a binary file", { "a/m.tf": new Uint8Array([1, 0, 255]) }, "a/m.tf:1: the file is not UTF-8", ["a"]],
    ["a missing module", { "a/m.tf": calls("../none") }, 'a/m.tf:2: the source "../none" does not exist', []],
    [
      "a missing dependency",
      { "a/terragrunt.hcl": needs("../none") },
      'a/terragrunt.hcl:2: the dependency "../none" does not exist',
      [],
    ],
    [
      "a missing include",
      { "a/terragrunt.hcl": 'include {\n  path = find_in_parent_folders("root.hcl")\n}\n' },
      'a/terragrunt.hcl:2: no parent directory holds "root.hcl"',
      [],
    ],
    ["a missing file", { "a/m.tf": output('file("none")') }, 'a/m.tf:2: "none" does not exist', []],
    [
      "a path out of the repository",
      { "a/m.tf": calls("../../x") },
      'a/m.tf:2: the source "../../x" leads out of the repository',
      [],
    ],
    [
      "a link out of the repository",
      { "a/m.tf": link("/etc/hostname") },
      "a/m.tf:1: this link leads out of the repository",
      ["a"],
    ],
    ["links in a loop", { "a/m.tf": link("n"), "a/n": link("m.tf") }, "a/m.tf:1: this link leads nowhere", ["a"]],
    [
      "a submodule",
      { "a/m.tf": calls("../vendor/x"), vendor: { kind: "submodule", content: "" } },
      "a/m.tf:2: vendor is a submodule that was not fetched",
      ["a"],
    ],
    ["a name that cannot be a key", { "a\nb/m.tf": RESOURCE }, 'a?b:1: "a\\nb" cannot be a layer\'s id', []],
    [
      "a file past the size limit",
      { "a/m.tf": " ".repeat(LIMITS.fileBytes + 1) },
      "a/m.tf:1: the file is larger than the limit of 5 MiB",
      ["a"],
    ],
    [
      "nesting past the limit",
      { "a/m.tf": `x = ${"[".repeat(100_000)}` },
      "a/m.tf:1: the code is nested deeper than the limit of 200",
      ["a"],
    ],
    [
      "a chain past the limit",
      { "a/m.tf": output(`file(1${" + 1".repeat(20_000)})`) },
      "a:1: this layer's expressions are past the limit",
      ["a"],
    ],
    [
      "loops past the limit",
      { "a/m.tf": output(`file(${"[for i in range(1000) : ".repeat(4)}i${"]".repeat(4)})`) },
      "a:1: this layer's expressions are past the limit",
      ["a"],
    ],
  ])("%s", async (_, files, problem, broken) => {
    const found = await discovered({ ...files, "fine/main.tf": RESOURCE });
    expect(found).toMatchObject({
      broken,
      problems: [expect.stringContaining(problem)],
      catalogue: { unusable: false },
    });
    expect(found.ids).toContain("fine");
  });
});

describe("code that multiplies", () => {
  it.each<[string, Files]>([
    [
      "texts",
      {
        "a/m.tf": `locals {\n v0 = "x"\n${lines(60, (at) => `v${at + 1} = "\${local.v${at}}\${local.v${at}}"`)}\n}\n${output("fileexists(local.v60)")}`,
      },
    ],
    [
      "lists",
      {
        "a/m.tf": `locals {\n v0 = []\n${lines(60, (at) => `v${at + 1} = [local.v${at}, local.v${at}]`)}\n}\n${output("[path.module, jsonencode(local.v60), flatten(local.v60), local.v60]")}`,
      },
    ],
    [
      "calls",
      Object.fromEntries(
        Array.from({ length: 30 }, (_, at) => [
          at ? `modules/${at}/m.tf` : "a/m.tf",
          at < 29 ? lines(3, (n) => `module "m${n}" { source = "${at ? ".." : "../modules"}/${at + 1}" }`) : "",
        ]),
      ),
    ],
    ["a pattern's tries", { "a/m.tf": output(`fileexists(try(regex("(a+)+b", "${"a".repeat(60)}"), "x"))`) }],
  ])("%s still ends", async (_, files) => {
    expect((await discovered(files)).ids).toEqual(["a"]);
  });
});

it("a BOM and CRLF change nothing", async () => {
  const files = {
    "a/m.tf": `# c\n${calls("../m")}${output('<<-T\n  ${file("../x")}\n  T')}`,
    "m/m.tf": "",
    x: "",
    "b/terragrunt.hcl": needs("../none"),
  };
  const saved = Object.fromEntries(
    Object.entries(files).map(([path, text]) => [path, `\uFEFF${text.replaceAll("\n", "\r\n")}`]),
  );
  expect((await discovered(saved)).catalogue).toEqual((await discovered(files)).catalogue);
});

it("a binary is an input without being read", async () => {
  const tree = memoryTree({ "a/m.tf": output('filebase64sha256("f.zip")'), "a/f.zip": "" });
  expect((await discover(tree)).layers[0]?.inputs).toContain("a/f.zip");
  expect(tree.reads).toEqual(["a/m.tf"]);
});

it("a repository past the limit is refused before anything is read", async () => {
  const tree = memoryTree({ "a/m.tf": RESOURCE });
  const files = new Map(Array.from({ length: LIMITS.files + 1 }, (_, at) => [`${at}.tf`, "file" as const]));
  expect(await discover({ ...tree, files })).toMatchObject({
    unusable: true,
    problems: [{ message: expect.stringContaining("500,000 files") }],
  });
  expect(tree.reads).toEqual([]);
});
