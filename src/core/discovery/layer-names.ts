import { groupBy } from "../group-by.ts";
import type { Findings } from "./findings.ts";
import type { Layer } from "./layer.ts";
import { LIMITS } from "./limits.ts";
import { shown } from "./paths.ts";

/** Ids and state names become object keys, so each must be plain and belong to one layer. Returns those that can stay. */
export function checkNames(
  layers: readonly Layer[],
  general: Findings,
  stateNameOf: (layer: Layer) => string | undefined,
): Layer[] {
  const kept: Layer[] = [];
  for (const [id, [layer, twin]] of groupBy(layers, (one) => one.id)) {
    if (!layer) continue;
    const refuse = (why: string): void =>
      void general.problems.push({
        file: layer.path.replaceAll(/\p{Cc}/gu, "?"),
        line: 1,
        message: `${shown(id)} cannot be a layer's id: ${why}; rename the directory`,
      });
    if (/[\p{Cc}\\\uFFFD]/u.test(id)) refuse("it holds a control character, a backslash or bytes that are not UTF-8");
    else if (Buffer.byteLength(id) > LIMITS.idBytes) refuse(`it is longer than ${LIMITS.idBytes} bytes`);
    else {
      kept.push(layer);
      const message = `${shown(id)} is the id of both a directory and a workspace or variant; rename one`;
      if (twin) layer.draft.findings.breaks({ file: twin.path, line: 1, message });
    }
  }

  for (const [name, sharers] of groupBy(kept, (layer) => stateNameOf(layer) ?? layer.id)) {
    for (const { settings, draft } of sharers.length > 1 ? sharers : []) {
      const message = `${listed(sharers)} would share the state ${shown(name)}; give each layer its own stateName`;
      if (settings.stateName) draft.findings.breaks(settings.stateName.problem(message));
    }
  }
  for (const [name, sharers] of groupBy(kept, ({ settings }) => settings.name?.value)) {
    const directories = [...new Map(sharers.map((layer) => [layer.path, layer])).values()];
    const problem = directories[1]?.settings.name?.problem(
      `${listed(directories)} are both named ${shown(name)}; a name belongs to one directory`,
    );
    if (problem) general.problems.push(problem);
  }
  return kept;
}

function listed(layers: readonly Layer[]): string {
  return layers
    .slice(0, 2)
    .map(({ id }) => id)
    .join(" and ");
}
