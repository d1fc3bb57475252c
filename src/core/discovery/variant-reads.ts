import { onceLoaded } from "../hcl/libraries.ts";
import type { Draft } from "./draft.ts";
import type { Edge, Layer } from "./layer.ts";
import type { Units } from "./terragrunt/find-units.ts";

/**
 * Terragrunt evaluates a dependency with the reader's workspace and environment. With variants, that may lead to
 * another state than the upstream layer's, whose outputs must then not stand in for it.
 */
export class VariantReads {
  private readonly units: Units;
  /** By a layer's id and the variables that are laid over its own. */
  private readonly states = new Map<string, string>();

  constructor(units: Units) {
    this.units = units;
  }

  /** The same edges, but those that would hand over the wrong outputs only order. */
  async check(layer: Layer, edges: readonly Edge[]): Promise<Edge[]> {
    const checked: Edge[] = [];
    for (const edge of edges) {
      const { read, ...order } = edge;
      if (!read || (await this.readsStateOf(layer, edge.to))) checked.push(edge);
      else {
        const message = `${layer.id} may read another state here than that of ${edge.to.id}, so Terragrunt reads it from its backend; give both units the same \`variants\` and \`environment\` in tostada.yaml`;
        layer.draft.findings.notes.push(edge.problem(message));
        checked.push(order);
      }
    }
    return checked;
  }

  private async readsStateOf(layer: Layer, to: Layer): Promise<boolean> {
    if (!layer.settings.variants && !to.settings.variants) return true;
    if (to.settings.variants ? to.variant !== layer.variant : to.workspace !== undefined) return false;
    const { env, options } = layer.given;
    const others = Object.entries(env).filter(
      ([name, value]) => Object.hasOwn(options?.environment ?? {}, name) && to.given.env[name] !== value,
    );
    const unit = this.units.units.get(to.path);
    if (!unit || others.length === 0) return true;
    const key = JSON.stringify([to.id, others]);
    const state = this.states.get(key) ?? (await stateOf(await unit.draftFor(to, Object.fromEntries(others))));
    this.states.set(key, state);
    return state === (await stateOf(to.draft));
  }
}

const stateOf = (draft: Draft): Promise<string> => onceLoaded(() => JSON.stringify(draft.addresses("default")));
