import { groupBy } from "../group-by.ts";
import { ANY, HOLE } from "../hcl/value.ts";
import type { StateRead } from "./draft.ts";
import { type Edge, type Layer, nearest, WEIGHTS } from "./layer.ts";
import { fits, nameOf, parentOf, resolve, ROOT } from "./paths.ts";
import { problemAt } from "./source.ts";
import type { StateAddress } from "./state-address.ts";

interface Entry extends StateAddress {
  readonly layer: Layer;
}

const hasHole = ({ store, key }: StateAddress): boolean => store.includes(HOLE) || key.includes(HOLE);
const overlap = (a: string, b: string): boolean => fits(a, b) || fits(b, a);
/** Whether enough of a key is known to tell one state from another. */
const isTelling = (key: string): boolean =>
  /\w/.test(key.replaceAll(/terraform|tfstate|env:|default/g, "")) || !key.includes(HOLE);

/** The edges from `terraform_remote_state` to the layer whose backend it names. */
export class StateEdges {
  private readonly entries: Entry[];
  private readonly byKey: Map<string, Entry[]>;
  /** Backends with holes, and the states that a layer would have in workspaces that nobody declared. */
  private readonly vague: Entry[];
  private readonly byPath: Map<string, Layer[]>;
  private readonly guesses = new Map<string, Layer[]>();

  constructor(layers: readonly Layer[]) {
    const entriesOf = (layer: Layer, addresses: StateAddress[]): Entry[] =>
      addresses.map((address) => ({ ...address, layer }));
    this.entries = layers.flatMap((layer) => entriesOf(layer, layer.draft.addresses(layer.workspace ?? "default")));
    this.byKey = groupBy(this.entries, ({ key }) => key);
    this.byPath = groupBy(layers, ({ path }) => path);
    const undeclared = layers
      .filter(({ workspace }) => workspace === undefined)
      .flatMap((layer) => entriesOf(layer, layer.draft.addresses(ANY)));
    // Where a cloud block picks workspaces by tag, they are commonly named after the directory.
    const named = undeclared.flatMap((entry) => {
      if (!entry.store.startsWith("remote:") || entry.key !== HOLE) return entry;
      return ["", `-${HOLE}`].map((ending) => ({ ...entry, key: nameOf(entry.layer.path) + ending }));
    });
    // Discovery does not know the repository's name, which `basename(get_repo_root())` puts into addresses.
    const afterRepository = this.entries
      .filter(({ store, key }) => store !== "local:" && (store + key).includes(nameOf(ROOT)))
      .map(({ store, key, layer }) => ({
        store: store.replaceAll(nameOf(ROOT), HOLE),
        key: key.replaceAll(nameOf(ROOT), HOLE),
        layer,
      }));
    this.vague = [...this.entries.filter(({ key }) => key.includes(HOLE)), ...afterRepository, ...named].filter(
      ({ key }) => isTelling(key) || key.startsWith("env:/"),
    );
  }

  of(layer: Layer): Edge[] {
    return layer.draft.stateReads.flatMap((read) => this.follow(layer, read));
  }

  private follow(layer: Layer, { name, directory, addresses, place }: StateRead): Edge[] {
    const problem = (message: string): ReturnType<Edge["problem"]> => problemAt(place, message);
    const matches = addresses.map((address) => this.ownersOf(address));
    // Variants with managed state all have the one local path in their code.
    const isManaged = addresses.every(({ key }) => key.startsWith(ROOT));
    const narrowed = (all: Layer[]): Layer[] =>
      (isManaged && all.every(({ settings }) => settings.variants) && nearest(layer, all)) || all;
    const owners = new Set(matches.flatMap((match) => narrowed(match.owners)));
    const targets = [...owners].filter((to) => to !== layer);
    const [only] = targets;
    if (only && owners.size === 1 && matches.every(({ isExact }) => isExact)) {
      return [
        {
          to: only,
          isCertain: true,
          weight: WEIGHTS.stateRead,
          problem,
          read: { via: "remote-state", layer: only.id, name, directory },
        },
      ];
    }
    const { notes } = layer.draft.findings;
    if (targets.length > 0) {
      notes.push(
        problem(
          "this state is not certainly one layer's, so the layers that it may belong to go first, and the engine reads it from its backend",
        ),
      );
    } else if (owners.size === 0) {
      notes.push(
        problem("no layer is known to own this state; if one does, name it under `dependsOn` in tostada.yaml"),
      );
    }
    // With `for_each` or several uses of a module, one block can name several states, each for sure.
    const named = new Set(matches.flatMap((match) => (match.isExact && match.owners.length === 1 ? match.owners : [])));
    return targets.map((to) => ({ to, isCertain: named.has(to), weight: WEIGHTS.stateRead, problem }));
  }

  private ownersOf(address: StateAddress): { owners: Layer[]; isExact: boolean } {
    const sameKey = (this.byKey.get(address.key) ?? []).filter(({ store }) => overlap(store, address.store));
    const exact = hasHole(address) ? [] : sameKey.filter(({ store }) => store === address.store);
    if (exact.length > 0) return { owners: exact.map(({ layer }) => layer), isExact: true };
    if (sameKey.length > 0 && isTelling(address.key))
      return { owners: sameKey.map(({ layer }) => layer), isExact: false };
    if (address.store === "local:" && !hasHole(address)) {
      const path = resolve(".", address.key);
      const owners = path === undefined ? undefined : this.byPath.get(parentOf(path));
      if (owners) return { owners, isExact: true };
    }
    return { owners: isTelling(address.key) ? this.guess(address) : [], isExact: false };
  }

  private guess({ store, key }: StateAddress): Layer[] {
    let owners = this.guesses.get(`${store} ${key}`);
    if (!owners) {
      const matching = (entries: readonly Entry[]): Entry[] =>
        entries.filter(
          (entry) =>
            overlap(entry.key, key) && overlap(entry.store, store) && (isTelling(entry.key) || key.startsWith("env:/")),
        );
      const known = key.includes(HOLE) ? matching(this.entries) : [];
      owners = (known.length > 0 ? known : matching(this.vague)).map(({ layer }) => layer);
      this.guesses.set(`${store} ${key}`, owners);
    }
    return owners;
  }
}
