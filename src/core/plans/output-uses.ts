import { type Attribute, type Body, type Expression, SPLAT_ITEM } from "../hcl/syntax.ts";

/** A value that holds all of an upstream's outputs. */
export interface Carrier {
  /** The label of the `dependency` block, or whatever the caller calls a `terraform_remote_state`. Undefined for any. */
  readonly source: string | undefined;
  /** Whether the value is Terragrunt's map of all dependencies, one block, or its `outputs`. */
  readonly level: "map" | "block" | "outputs";
  /** The keys under which it lies in an object. */
  readonly keys: readonly string[];
}

export interface OutputUse {
  readonly source: string | undefined;
  /** Undefined where the outputs are used as a whole, so that any of them can matter. */
  readonly output: string | undefined;
  readonly file: string;
}

export interface CodeFile {
  readonly file: string;
  readonly body: Body;
}

export interface Scope {
  readonly variables?: ReadonlyMap<string, readonly Carrier[]>;
  /** The source that each `terraform_remote_state` of the module stands for, by its name. */
  readonly states?: ReadonlyMap<string, string>;
  readonly isTerragrunt?: boolean;
}

export interface Flow {
  readonly uses: OutputUse[];
  /** What is handed to each module call, by its label and then by variable. */
  readonly calls: Map<string, Map<string, Carrier[]>>;
  /** What a Terragrunt configuration's `inputs` hold. */
  readonly inputs: Carrier[];
}

/** These return one of their arguments, or join them, whatever an object's keys are. */
const PASSES_ON = new Set(["try", "merge", "coalesce", "one", "sensitive", "nonsensitive"]);
const OTHER_THAN_OUTPUTS = new Set(["backend", "config", "config_path", "defaults", "inputs", "workspace"]);
/** Past this, an object that holds outputs counts as using them all. It also ends locals that refer to each other. */
const MOST_KEYS = 8;

/** Which upstream outputs the code of one module, or one Terragrunt unit, can depend on. It errs toward more. */
export function outputFlow(files: readonly CodeFile[], scope: Scope): Flow {
  const flow: Flow = { uses: [], calls: new Map(), inputs: [] };
  const written = new Map<string, { file: string; value: Expression }[]>();
  for (const { file, body } of files) {
    for (const { name, value } of body.blocks.flatMap((block) => (block.type === "locals" ? block.attributes : [])))
      written.set(name, [...(written.get(name) ?? []), { file, value }]);
  }
  let [locals, earlier] = [new Map<string, Carrier[]>(), new Map<string, Carrier[]>()];
  /** What is taken from other configurations as a whole, or from their inputs, with the file that does so. */
  const borrowed: { part: "locals" | "inputs"; name?: string; file: string }[] = [];

  // Locals of one name in several files count as one, so a local can seem to refer to itself.
  function local(name: string): Carrier[] {
    if (!locals.has(name)) {
      locals.set(name, earlier.get(name) ?? []);
      const found = (written.get(name) ?? []).flatMap(({ file, value }) => carried(value, file));
      locals.set(name, [...new Map(found.map((carrier) => [JSON.stringify(carrier), carrier])).values()]);
    }
    return locals.get(name) ?? [];
  }

  function usedWhole(carriers: readonly Carrier[], file: string): [] {
    for (const { source } of carriers) flow.uses.push({ source, output: undefined, file });
    return [];
  }

  function member(carriers: readonly Carrier[], key: string | number | undefined, file: string): Carrier[] {
    return carriers.flatMap((carrier): Carrier[] => {
      const { source, level, keys } = carrier;
      if (keys.length > 0) return key === undefined || keys[0] === key ? [{ ...carrier, keys: keys.slice(1) }] : [];
      if (level === "map") return [{ keys, level: "block", source: typeof key === "string" ? key : undefined }];
      // A number picks one of several instances.
      if (typeof key === "number") return [carrier];
      if (level === "outputs") flow.uses.push({ source, output: key, file });
      if (level === "outputs" || OTHER_THAN_OUTPUTS.has(key ?? "")) return [];
      return [{ ...carrier, level: key === "outputs" ? "outputs" : "block" }];
    });
  }

  function access(target: Expression, key: string | number | undefined, file: string, item: Carrier[]): Carrier[] {
    if (typeof key === "string") {
      if (isVariable(target, "local")) return local(key);
      // As in `include.root.locals.name`.
      const part = scope.isTerragrunt && target.kind === "member" ? target.name : undefined;
      if (part === "locals") return local(key);
      if (part === "inputs") borrowed.push({ part, name: key, file });
      if (isVariable(target, "var")) return [...(scope.variables?.get(key) ?? [])];
      if (target.kind === "member" && target.name === "terraform_remote_state" && isVariable(target.target, "data")) {
        const source = scope.states?.get(key);
        return source === undefined ? [] : [{ source, level: "block", keys: [] }];
      }
    }
    const found = member(carried(target, file, item), key, file);
    if (scope.isTerragrunt && key === "locals") borrowed.push({ part: key, file });
    // As in `include.root.dependency`, or a local that holds another file's configuration.
    return scope.isTerragrunt && key === "dependency" ? [...found, ANY_DEPENDENCY] : found;
  }

  function carried(expression: Expression, file: string, item: Carrier[] = []): Carrier[] {
    const of = (part: Expression | undefined): Carrier[] => (part ? carried(part, file, item) : []);
    const whole = (...parts: (Expression | undefined)[]): [] => usedWhole(parts.flatMap(of), file);
    switch (expression.kind) {
      case "literal":
        return [];
      case "variable":
        if (expression.name === SPLAT_ITEM) return item;
        return scope.isTerragrunt && expression.name === "dependency" ? [ANY_DEPENDENCY] : [];
      case "member":
        return access(expression.target, expression.name, file, item);
      case "index":
        whole(expression.key);
        return access(expression.target, keyOf(expression.key), file, item);
      case "splat":
        return carried(expression.each, file, of(expression.target));
      case "conditional":
        return [...whole(expression.test), ...of(expression.yes), ...of(expression.no)];
      case "object":
        return expression.keys.flatMap((written, at) => {
          const [key, inside] = [keyOf(written), of(expression.values[at])];
          whole(written);
          if (typeof key !== "string" || inside.some(({ keys }) => keys.length >= MOST_KEYS))
            return usedWhole(inside, file);
          return inside.map((carrier) => ({ ...carrier, keys: [key, ...carrier.keys] }));
        });
      case "call": {
        const [first, second, third] = expression.args;
        if (expression.name === "lookup" && first && second)
          return [...whole(second), ...access(first, keyOf(second), file, item), ...of(third)];
        const all = expression.args.flatMap(of);
        if (expression.name === "can") return [];
        return PASSES_ON.has(expression.name) && !expression.expands ? all : usedWhole(all, file);
      }
      case "template":
        return expression.parts.length === 1 ? of(expression.parts[0]) : whole(...expression.parts);
      case "joined":
      case "unary":
        return whole(expression.target);
      case "binary":
        // Whether there are outputs at all does not depend on any one of them.
        return [expression.left, expression.right].some((side) => side.kind === "literal" && side.value === null)
          ? (of(expression.left), of(expression.right), [])
          : whole(expression.left, expression.right);
      case "list":
        return usedWhole(expression.items.flatMap(of), file);
      case "for":
        return whole(expression.collection, expression.key, expression.value, expression.filter);
    }
  }

  function visit(body: Body, file: string, take: (attribute: Attribute, carriers: Carrier[]) => boolean): void {
    for (const attribute of body.attributes.filter(({ name }) => name !== "depends_on")) {
      const carriers = carried(attribute.value, file);
      if (carriers.length > 0 && !take(attribute, carriers)) usedWhole(carriers, file);
    }
  }

  function visitBlocks(body: Body, file: string): void {
    for (const block of body.blocks) {
      const [label = ""] = block.labels;
      if (block.type !== "locals") {
        visit(block, file, ({ name }, carriers) => {
          if (block.type !== "module" || name === "for_each" || name === "count") return false;
          flow.calls.set(label, (flow.calls.get(label) ?? new Map<string, Carrier[]>()).set(name, carriers));
          return true;
        });
        visitBlocks(block, file);
      }
    }
  }

  const size = (all: typeof locals): number => [...all.values()].flat().length;
  do {
    [locals, earlier] = [new Map(), locals];
    for (const name of written.keys()) local(name);
  } while (size(locals) > size(earlier));

  for (const { file, body } of files) {
    visit(body, file, ({ name }, carriers) => name === "inputs" && flow.inputs.push(...carriers) > 0);
    visitBlocks(body, file);
  }
  for (const { part, name, file } of borrowed) {
    const inputs = flow.inputs.filter(({ keys }) => (keys[0] ?? name) === name);
    usedWhole(part === "locals" ? [...locals.values()].flat() : inputs, file);
  }
  return { ...flow, uses: [...new Map(flow.uses.map((use) => [JSON.stringify(use), use])).values()] };
}

const ANY_DEPENDENCY: Carrier = { source: undefined, level: "map", keys: [] };

const isVariable = (expression: Expression, name: string): boolean =>
  expression.kind === "variable" && expression.name === name;

function keyOf(expression: Expression): string | number | undefined {
  if (expression.kind !== "literal") return undefined;
  return typeof expression.value === "string" || typeof expression.value === "number" ? expression.value : undefined;
}
