import { type Attribute, attributeOf, type Block, blocksOf } from "../hcl/syntax.ts";
import { type Checkout, CODE_FILE } from "./checkout.ts";
import { childOf, nameOf } from "./paths.ts";
import type { Source } from "./source.ts";

export interface Declared<T> {
  readonly node: T;
  readonly source: Source;
}

/** The OpenTofu or Terraform code of one directory. */
export interface Module {
  readonly directory: string;
  readonly sources: readonly Source[];
  readonly locals: ReadonlyMap<string, Declared<Attribute>>;
  readonly variables: ReadonlyMap<string, Declared<Block>>;
  readonly calls: readonly Declared<Block>[];
  readonly remoteStates: readonly Declared<Block>[];
  /** The argument that names the file of a resource or data source, by its address. */
  readonly fileArguments: ReadonlyMap<string, Declared<Attribute>>;
  /** A `backend` or `cloud` block. */
  readonly backend: Declared<Block> | undefined;
  readonly configuresProvider: boolean;
  /** Whether it has a resource, a data source, a module call or an output. */
  readonly hasContent: boolean;
}

export const STATE_READERS: ReadonlySet<string> = new Set(["terraform_remote_state", "tfe_outputs"]);
const FILE_TYPES = new Set(["local_file", "local_sensitive_file", "archive_file"]);
export const isOverrideFile = (path: string): boolean => /(?:^|[/_])override\.(?:tf|tofu)(?:\.json)?$/.test(path);

export class Modules {
  private readonly checkout: Checkout;
  private readonly known = new Map<string, Module>();

  constructor(checkout: Checkout) {
    this.checkout = checkout;
  }

  /** OpenTofu reads `x.tofu` in place of `x.tf`; Terraform does not read it at all. */
  at(directory: string, readsTofu = true): Module {
    const key = readsTofu ? directory : `${directory}\0`;
    let module = this.known.get(key);
    if (!module) {
      const names = new Set(
        this.checkout
          .directoryAt(directory)
          ?.files.filter((file) => CODE_FILE.test(file))
          .map(nameOf),
      );
      const isRead = (name: string): boolean => {
        if (/\.tofu(\.json)?$/.test(name)) return readsTofu;
        return !readsTofu || !names.has(name.replace(/\.tf(?=(\.json)?$)/, ".tofu"));
      };
      const sources = [...names].filter(isRead).map((name) => this.checkout.source(childOf(directory, name)));
      this.known.set(key, (module = moduleOf(directory, sources)));
    }
    return module;
  }
}

export function moduleOf(directory: string, sources: readonly Source[]): Module {
  const locals = new Map<string, Declared<Attribute>>();
  const [variables, calls, remoteStates] = [
    new Map<string, Declared<Block>>(),
    new Map<string, Declared<Block>>(),
    new Map<string, Declared<Block>>(),
  ];
  const fileArguments = new Map<string, Declared<Attribute>>();
  let backend: Declared<Block> | undefined;
  let [configuresProvider, hasContent] = [false, false];
  const isOverride = (source: Source): number => Number(isOverrideFile(source.path));

  for (const source of sources.toSorted((a, b) => isOverride(a) - isOverride(b))) {
    const declare = (declared: Map<string, Declared<Block>>, node: Block): void => {
      const name = node.labels.join(".");
      const earlier = declared.get(name)?.node;
      if (!earlier || !isOverride(source))
        return void declared.set(earlier ? `${name} ${declared.size}` : name, { node, source });
      const kept = earlier.attributes.filter((attribute) => !attributeOf(node, attribute.name));
      declared.set(name, { node: { ...node, attributes: [...kept, ...node.attributes] }, source });
    };
    for (const block of source.body.blocks) {
      // A check's data source shares the module's namespace, and override files reach it like any other.
      for (const inner of block.type === "check" ? blocksOf(block, "data") : [])
        if (STATE_READERS.has(inner.labels[0] ?? "")) declare(remoteStates, inner);
      const { type } = block;
      hasContent ||= type === "resource" || type === "data" || type === "module" || type === "output";
      configuresProvider ||= type === "provider";
      if (type === "variable") declare(variables, block);
      else if (type === "module") declare(calls, block);
      else if (type === "data" && STATE_READERS.has(block.labels[0] ?? "")) declare(remoteStates, block);
      else if (FILE_TYPES.has(block.labels[0] ?? "")) {
        const node = attributeOf(block, "filename") ?? attributeOf(block, "output_path");
        const address = `${type === "data" ? "data." : ""}${block.labels.join(".")}`;
        if (node) fileArguments.set(`${address}.${node.name}`, { node, source });
      } else if (type === "locals") for (const node of block.attributes) locals.set(node.name, { node, source });
      else if (type === "terraform") {
        const node = block.blocks.find((inner) => inner.type === "backend" || inner.type === "cloud");
        if (node) backend = { node, source };
      }
    }
  }
  return {
    directory,
    sources,
    locals,
    variables,
    calls: [...calls.values()],
    remoteStates: [...remoteStates.values()],
    fileArguments,
    backend,
    configuresProvider,
    hasContent,
  };
}
