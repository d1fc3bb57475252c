import { MAX_YAML_BYTES } from "../../config/yaml-size.ts";
import { type Remarks, SourceFault } from "../remarks.ts";
import { documentsOf, type SourceFile, type SourceValue } from "../source-value.ts";

const GROUP = "config.terraform.padok.cloud/";

export interface Manifests {
  readonly repositories: SourceValue[];
  readonly layers: SourceValue[];
}

export const nameOf = (manifest: SourceValue): string => manifest.get("metadata", "name").text() ?? "";
export const namespaceOf = (manifest: SourceValue): string => manifest.get("metadata", "namespace").text() ?? "";

/** Other objects, and Secrets above all, are not looked into. */
export function readManifests(files: readonly SourceFile[], remarks: Remarks): Manifests {
  const found: Manifests = { repositories: [], layers: [] };
  const add = (object: SourceValue, implied?: string): void => {
    const kind = object.isMap ? (object.get("kind").raw ?? implied) : undefined;
    if (typeof kind !== "string") return;
    if (/^(TerraformLayer|TerraformRepository)?List$/.test(kind))
      for (const item of object.get("items").items()) add(item, kind.slice(0, -4));
    else if (
      kind === "Kustomization" &&
      object.keys().some((key) => /^(patches|name(Pre|Suf)fix|replacements|components)/.test(key))
    )
      remarks.hold(object, "Kustomize may change these manifests; import the output of `kustomize build`");
    else if (kind === "TerraformLayer" || kind === "TerraformRepository") {
      if (!(object.get("apiVersion").text() ?? GROUP).startsWith(GROUP)) return;
      const owners = object.get("metadata", "ownerReferences").items();
      if (owners.some((owner) => owner.get("kind").text() === "TerraformPullRequest"))
        remarks.drop(object, "Burrito made this layer for a pull request");
      else found[kind === "TerraformLayer" ? "layers" : "repositories"].push(object);
    }
  };
  for (const file of files) {
    // A directory may hold templates and other YAML that is no concern of Burrito's.
    const text = new TextDecoder().decode(file.bytes).replaceAll("\0", "");
    if (file.bytes.length > MAX_YAML_BYTES || /Terraform(Layer|Repository)|Kustomization/.test(text))
      for (const document of documentsOf(file)) add(document);
  }
  if (found.repositories.length + found.layers.length > 0) return found;
  throw new SourceFault([
    { file: files[0]?.file ?? ".", line: 1, message: "found no TerraformRepository or TerraformLayer" },
  ]);
}

/** A repository, with its manifest if that was given, and its layers. */
export interface Family {
  readonly name: string;
  readonly repositories: readonly SourceValue[];
  readonly layers: SourceValue[];
}

/** A manifest without a namespace gets one when it is applied, so it fits any. */
export function familiesOf({ repositories, layers }: Manifests): Family[] {
  const families = new Map<string, Family>();
  const familyOf = (namespace: string, name: string): Family => {
    const key = namespace ? `${namespace}/${name}` : name;
    const own = repositories.filter((one) => nameOf(one) === name && namespaceOf(one) === namespace);
    const family = families.get(key) ?? { name: key, repositories: own, layers: [] };
    families.set(key, family);
    return family;
  };
  for (const repository of repositories) familyOf(namespaceOf(repository), nameOf(repository));
  for (const layer of layers) {
    const name = layer.get("spec", "repository", "name").text() ?? "";
    const namespace = layer.get("spec", "repository", "namespace").text() ?? namespaceOf(layer);
    const spaces = repositories.filter((one) => nameOf(one) === name).map(namespaceOf);
    const isLoose = !spaces.includes(namespace) && spaces.length === 1 && (namespace === "" || spaces[0] === "");
    familyOf(isLoose ? (spaces[0] ?? "") : namespace, name).layers.push(layer);
  }
  return [...families.values()];
}

/** The controller's or the runner's settings, from Helm values or from the configuration file that they become. */
export function sectionOf(root: SourceValue, name: "controller" | "runner"): SourceValue {
  const candidates = [root.get("config", "burrito", name), root.get("burrito", name), root.get(name)];
  if (root.get("kind").isSet) root.refuse("expected Helm values, or the config.yaml inside Burrito's ConfigMap");
  return candidates.find(({ isSet }) => isSet) ?? root.get(name);
}
