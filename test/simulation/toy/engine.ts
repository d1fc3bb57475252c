import type { EngineLock } from "../../../src/core/runs/protocol.ts";
import { INVALID, type ToyLayer, typeOf } from "./code.ts";

export type Values = Readonly<Record<string, string>>;

export interface State {
  serial: number;
  /** What each resource is called in the cloud. */
  readonly resources: Map<string, string>;
  /** Each resource's value, as the last apply left it. */
  readonly values: Map<string, string>;
  outputs: Values;
}

export interface Change {
  readonly resource: string;
  readonly cloudName: string;
  readonly before: string | undefined;
  readonly after: string | undefined;
}

export interface ToyPlan {
  readonly layer: ToyLayer;
  /** The outputs that it was given, by the state that it reads them from. */
  readonly inputs: Readonly<Record<string, Values>>;
  readonly mocked: string[];
  readonly serial: number;
  readonly changes: readonly Change[];
  readonly outputs: Values;
  readonly hasChanges: boolean;
  readonly destroys: boolean;
  /** As `show -json` prints it. */
  readonly json: string;
}

const MOCKS = { own: "mock", passed: "mock" };

function actionsOf(before: string | undefined, after: string | undefined): string[] {
  return [before === after ? "no-op" : before === undefined ? "create" : after === undefined ? "delete" : "update"];
}

/**
 * An engine and the cloud that it manages. A layer has a resource for each of its files and for each output that it
 * reads. It puts out the value of its resource `a`, and passes on one from upstream, so that changes travel far.
 */
export class Engine {
  /** Each resource's value, by `state/resource`. */
  readonly cloud = new Map<string, string>();
  readonly states = new Map<string, State>();
  /** By state. An apply that is killed leaves its lock. Without this map, the backend has no locking. */
  locks: Map<string, EngineLock> | undefined;

  state(key: string): State {
    const state = this.states.get(key) ?? { serial: 0, resources: new Map(), values: new Map(), outputs: {} };
    this.states.set(key, state);
    return state;
  }

  /** A string is the engine's error. */
  plan(layer: ToyLayer, given: (state: string) => Values | undefined, destroys = false): ToyPlan | string {
    if ([...layer.values.values()].includes(INVALID)) return "Error: Invalid value";
    const mocked = layer.reads.filter((key) => !given(key)?.own);
    if (mocked.length > 0 && !layer.mocks) return `Error: ${mocked.join()} has no outputs`;
    const inputs = Object.fromEntries(layer.reads.map((key) => [key, mocked.includes(key) ? MOCKS : given(key)!]));
    const links = Object.entries(inputs).flatMap(([key, outputs]) =>
      Object.entries(outputs).map(([name, value]) => [`${key}_${name}`, value] as const),
    );
    const wanted = new Map(destroys ? [] : [...layer.values, ...links]);
    const own = layer.values.get("a") ?? "none";
    const outputs: Values = destroys ? {} : { own, passed: Object.values(inputs)[0]?.passed ?? own };

    const state = this.state(layer.state);
    const all = [...new Set([...wanted.keys(), ...state.resources.keys()])].sort().map((resource) => ({
      resource,
      cloudName: `${layer.name}/${resource}`,
      before: this.cloud.get(`${layer.state}/${resource}`),
      after: wanted.get(resource),
    }));
    const changes = all.filter(({ before, after }) => before !== after);
    const hasChanges = changes.length > 0 || Object.keys(outputs).some((name) => outputs[name] !== state.outputs[name]);
    return {
      layer,
      inputs,
      mocked,
      serial: state.serial,
      changes,
      outputs,
      hasChanges,
      destroys,
      json: showJson(state, all, outputs),
    };
  }

  carryOut({ layer }: ToyPlan, { resource, cloudName, after }: Change): void {
    const state = this.state(layer.state);
    state.serial++;
    if (after === undefined) {
      state.resources.delete(resource);
      state.values.delete(resource);
      this.cloud.delete(`${layer.state}/${resource}`);
    } else {
      state.resources.set(resource, cloudName);
      state.values.set(resource, after);
      this.cloud.set(`${layer.state}/${resource}`, after);
    }
  }

  finish({ layer, outputs }: ToyPlan): void {
    const state = this.state(layer.state);
    state.serial++;
    state.outputs = outputs;
  }
}

function showJson(state: State, resources: readonly Change[], outputs: Values): string {
  const named = (resource: string): object => ({ address: `${typeOf(resource)}.${resource}`, mode: "managed" });
  const object = (value: string | undefined): object | null => (value === undefined ? null : { value });
  const eachOutput = (show: (name: string, value: string) => object): object =>
    Object.fromEntries(Object.entries(outputs).map(([name, value]) => [name, show(name, value)]));
  return JSON.stringify({
    format_version: "1.2",
    planned_values: { outputs: eachOutput((_, value) => ({ sensitive: false, type: "string", value })) },
    resource_changes: resources.map(({ resource, before, after }) => ({
      ...named(resource),
      type: typeOf(resource),
      change: { actions: actionsOf(before, after), before: object(before), after: object(after), after_unknown: {} },
    })),
    resource_drift: resources.flatMap(({ resource, before: found }) => {
      const recorded = state.values.get(resource);
      const change = { actions: actionsOf(recorded, found), before: object(recorded), after: object(found) };
      return recorded === undefined || recorded === found ? [] : { ...named(resource), change };
    }),
    output_changes: eachOutput((name, after) => {
      const before = state.outputs[name];
      return { actions: actionsOf(before, after), before: before ?? null, after, after_unknown: false };
    }),
    prior_state: { values: { root_module: { resources: [...state.resources.keys()].map(named) } } },
  });
}
