import type { DiscoveredLayer } from "../../discovery/catalogue.ts";
import { REPOSITORY_FILE } from "../../discovery/paths.ts";
import { addEnvironment } from "../engine-call.ts";
import type { EnvironmentReads } from "../environment-reads.ts";
import type { ImportedLayer } from "../imported.ts";
import type { Call } from "./engine-calls.ts";
import { isAtlantisVariable, type Variables } from "./variables.ts";

const CONSTANT = /^(WORKSPACE|PROJECT_NAME|REPO_REL_DIR|BASE_\w+|ATLANTIS_TERRAFORM_DISTRIBUTION)$/;

/**
 * Gives the layer those of Atlantis's variables that its code may read. A file anywhere counts, since Terragrunt also
 * evaluates a unit's upstreams, and a program can start any script.
 */
export function giveVariables(layer: ImportedLayer, plan: Call, given: Variables, reads: EnvironmentReads): void {
  for (const [name, value] of given)
    if (CONSTANT.test(name) && reads.names.has(name) && !plan.environment.has(name))
      addEnvironment(layer, name, value, plan.place);
}

/** Holds a layer whose code reads a variable that may have had another value under Atlantis. */
export function checkReads(layer: ImportedLayer, plan: Call, found: DiscoveredLayer, reads: EnvironmentReads): void {
  const { remarks, settings } = layer;
  for (const read of reads.by(found)) {
    const { name, kind } = read;
    if (name === undefined)
      remarks.hold(read, "this reads a variable whose name is worked out; give what it reads under `environment`");
    else if (name === "TF_WORKSPACE") {
      if ((plan.environment.get(name)?.value ?? "") !== (found.workspace ?? ""))
        remarks.hold(
          read,
          "this reads TF_WORKSPACE, which Tostada sets otherwise than the workflow; read another name",
        );
    } else if (Object.hasOwn(settings.environment ?? {}, name) || /^(HOME|PATH)$/.test(name)) continue;
    else if (isAtlantisVariable(name)) {
      if (!plan.isBuiltIn || /^(WORKSPACE|DIR|ATLANTIS_TERRAFORM_VERSION)$/.test(name))
        remarks.hold(read, `this reads ${name}, which only Atlantis gives; take it out of the code`);
    } else if (kind === "optional")
      remarks.hold(
        read,
        `this goes on without ${name}, which the server may set; if it does, give it under \`environment\` or in the profile`,
      );
    else if (kind === "required")
      remarks.differ(read, `no plan succeeds without ${name}; give it the server's value in the profile`);
  }
  const pin = found.versions?.engine?.pin;
  if (pin && pin.file !== REPOSITORY_FILE)
    remarks.differ({ file: pin.file, line: 1 }, "Tostada takes the version from this file, and Atlantis does not");
}
