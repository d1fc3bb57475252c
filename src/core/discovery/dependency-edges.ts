import { groupBy } from "../group-by.ts";
import { HOLE } from "../hcl/value.ts";
import type { Dependency, Survey } from "./draft.ts";
import { whyNot } from "./file-reader.ts";
import { type Edge, type Layer, nearest } from "./layer.ts";
import { childOf, fits, isWithin, parentOf, resolve, shown } from "./paths.ts";
import type { Rules } from "./rules.ts";
import { problemAt } from "./source.ts";
import type { Units } from "./terragrunt/find-units.ts";
import { STACK_FILE } from "./terragrunt/stack.ts";

/** The edges that Terragrunt code and `tostada.yaml` spell out. */
export class DependencyEdges {
  private readonly survey: Survey;
  private readonly layers: readonly Layer[];
  private readonly units: Units;
  private readonly byPath: Map<string, Layer[]>;
  private readonly byName: Map<string, Layer[]>;
  private readonly searches = new Map<string, Layer[]>();

  constructor(survey: Survey, layers: readonly Layer[], units: Units) {
    this.survey = survey;
    this.layers = layers;
    this.units = units;
    this.byPath = groupBy(layers, ({ path }) => path);
    this.byName = new Map([
      ...groupBy(layers, ({ settings }) => settings.name?.value),
      ...groupBy(layers, ({ id }) => id),
    ]);
  }

  fromCode(layer: Layer): Edge[] {
    const passed = new Set<string>();
    return layer.draft.dependencies.flatMap((dependency) => this.follow(layer, dependency, passed));
  }

  /** The layers that a path, an id or a name in `tostada.yaml` stands for. */
  named(layer: Layer, written: string): Layer[] | undefined {
    const path = resolve(".", `./${written}`) ?? written;
    return nearest(layer, this.byPath.get(path) ?? this.byName.get(path));
  }

  fromRules(layer: Layer, rules: Rules): Edge[] {
    const { dependsOn } = layer.settings;
    if (!dependsOn) return [];
    return dependsOn.value.flatMap((written, index) => {
      const wanted = rules.expand(written, layer);
      const named = this.named(layer, wanted);
      const targets = named ?? this.search(`glob ${wanted}`, (other) => rules.matches(wanted, other));
      const problem = (message: string): ReturnType<Edge["problem"]> => dependsOn.problem(message, index);
      if (!named) this.survey.watcher.missingAtGlob(layer.draft.findings, ".", `${wanted}/**`);
      if (targets.length === 0)
        layer.draft.findings.problems.push(
          problem(`${shown(wanted)} is not a layer; give its path from the repository root`),
        );
      // One rule can then say that everything follows a layer that the rule also matches.
      return targets.filter((to) => to !== layer).map((to) => ({ to, isCertain: true, problem }));
    });
  }

  private follow(layer: Layer, { written, path, name, isCertain, place }: Dependency, passed: Set<string>): Edge[] {
    const { findings } = layer.draft;
    const problem = (message: string): ReturnType<Edge["problem"]> => problemAt(place, message);
    const ordering = (targets: readonly Layer[], certain: boolean): Edge[] =>
      targets.filter((to) => to !== layer).map((to) => ({ to, isCertain: certain, problem }));
    if (path?.includes(HOLE)) {
      const guesses = path.startsWith(HOLE) ? [] : this.search(`pattern ${path}`, (other) => fits(path, other.path));
      if (!path.startsWith(HOLE)) this.survey.watcher.missingAt(findings, path);
      const guess = guesses.length > 0 ? `, so the layer follows all that match ${shown(written)}` : "";
      const message = `this dependency's path is known only in a run${guess}; name it under \`dependsOn\` in tostada.yaml`;
      (layer.settings.dependsOn ? findings.notes : findings.problems).push(problem(message));
      return ordering(guesses, false);
    }

    const location = path !== undefined && this.byPath.has(path) ? undefined : this.survey.checkout.locate(path);
    const real =
      !location || this.units.units.has(path ?? "")
        ? (path ?? "")
        : location.kind === "file"
          ? parentOf(location.path)
          : location.path;
    for (const link of location?.links ?? []) findings.inputs.add(link);
    if (location?.kind === "submodule") this.survey.watcher.file(findings, path);
    const isInside = location?.kind !== "outside" && location?.kind !== "submodule";
    const all = isInside ? this.byPath.get(real) : undefined;
    // Terragrunt reads in the layer's own workspace, whatever its variant is called.
    const inWorkspace = all?.filter(({ workspace }) => workspace === layer.workspace);
    const targets = nearest(layer, inWorkspace?.length ? inWorkspace : all);
    if (targets) {
      return targets.map((to) => ({
        to,
        isCertain,
        problem,
        read: name === undefined || targets.length > 1 ? undefined : { via: "dependency", layer: to.id, name },
      }));
    }
    const unit = isInside ? this.units.units.get(real) : undefined;
    if (unit) {
      // Terragrunt still reads a unit that Tostada does not run, and what that unit follows still comes first.
      if (passed.has(real)) return [];
      passed.add(real);
      for (const file of unit.findings.emptySubmodules) this.survey.watcher.file(findings, file);
      for (const file of unit.findings.inputs) if (this.survey.checkout.missing.has(file)) findings.inputs.add(file);
      return unit.dependencies.flatMap((next) =>
        this.follow(layer, { ...next, name: undefined, isCertain: false }, passed),
      );
    }
    if (path !== undefined && this.survey.checkout.has(childOf(path, STACK_FILE))) {
      return ordering(
        this.search(`stack ${path}`, (other) => other.stack !== undefined && isWithin(other.path, path)),
        isCertain,
      );
    }
    const why =
      location && location.kind !== "directory" && location.kind !== "file"
        ? whyNot(location.kind, "directory")
        : "holds no terragrunt.hcl; correct the path";
    (isCertain ? findings.problems : findings.notes).push(problem(`the dependency ${shown(written)} ${why}`));
    return [];
  }

  private search(key: string, test: (layer: Layer) => boolean): Layer[] {
    let found = this.searches.get(key);
    if (!found) this.searches.set(key, (found = this.layers.filter(test)));
    return found;
  }
}
