import { isKeyRight, type Right } from "./authorise.ts";

export interface Scope {
  readonly rights: readonly Right[];
  readonly repositories?: readonly string[] | undefined;
  readonly layers?: readonly string[] | undefined;
  readonly keys?: readonly string[] | undefined;
}

/** A token that is limited to some layers reaches no key unless it names some, and the other way round. */
export function rightsInForce({ rights, repositories, layers, keys }: Scope): Right[] {
  const [namesLayers, namesKeys] = [(repositories ?? layers) !== undefined, keys !== undefined];
  return rights.filter((right) => (isKeyRight(right) ? namesKeys || !namesLayers : namesLayers || !namesKeys));
}

/** One line for its rights on layers and one for those on the store, as in `view, plan on staging/** in infra`. */
export function describeReach(scope: Scope): string[] {
  const { rights, repositories, layers, keys } = scope;
  const inForce = rightsInForce(scope);
  const line = (own: readonly Right[], some: string, none: string): string[] =>
    own.length === 0 ? [] : [`${own.join(", ")} on ${own.some((right) => inForce.includes(right)) ? some : none}`];
  const where = `${layers?.join(", ") ?? "all layers"} in ${repositories?.join(", ") ?? "all repositories"}`;
  return [
    ...line(
      rights.filter((right) => !isKeyRight(right)),
      where,
      "no layer, as it names only keys",
    ),
    ...line(rights.filter(isKeyRight), keys ? `the keys ${keys.join(", ")}` : "all keys", "no key, as it names none"),
  ];
}
