import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { workingTree } from "../../src/adapters/working-tree.ts";
import { Deployment } from "../../src/core/config/deployment.ts";
import { settingsFor } from "../../src/core/config/layer-settings.ts";
import { parseYamlFile } from "../../src/core/config/yaml-file.ts";
import { discover } from "../../src/core/discovery/discover.ts";
import type { Remark } from "../../src/core/importing/remarks.ts";
import { runCommand } from "./command.ts";
import { scratchDirectory } from "./scratch-directory.ts";

export const ROOT_MODULE = 'terraform {\n  backend "s3" {}\n}\n';

export function directoryWith(files: Record<string, string>): string {
  const root = scratchDirectory();
  for (const [file, text] of Object.entries(files)) {
    mkdirSync(dirname(join(root, file)), { recursive: true });
    writeFileSync(join(root, file), text);
  }
  return root;
}

/** Runs an importer, and reads its files as Tostada would. An argument that names one of the files is given in full. */
export async function imported(files: Record<string, string>, ...args: string[]) {
  const root = directoryWith(files);
  const full = args.map((arg) => (existsSync(join(root, arg)) ? join(root, arg) : arg));
  const { code, stdout, stderr } = await runCommand("import", ...full, "--dir", root, "--json");
  if (!existsSync(join(root, "deployment.yaml"))) throw new Error(stdout + stderr);
  const parsed = parseYamlFile("deployment.yaml", readFileSync(join(root, "deployment.yaml")), Deployment);
  if (!parsed.ok) throw new Error(JSON.stringify(parsed.problems));
  const deployment = parsed.value;
  const { layers } = await discover(workingTree(root));
  const remarks: Remark[] = JSON.parse(stdout).remarks;
  return {
    code,
    /** The report and both files. */
    output: stdout + stderr,
    deployment,
    layers: Object.fromEntries(layers.map((layer) => [layer.id, layer])),
    operator: (id: string) => settingsFor(deployment.repositories[0]!, { id, path: id.replace(/@.*/, "") }),
    said: (kind: Remark["kind"]) =>
      remarks
        .filter((one) => one.kind === kind)
        .map(({ file, line, message }) => `${file.replace(`${root}/`, "")}:${line}: ${message}`),
  };
}
