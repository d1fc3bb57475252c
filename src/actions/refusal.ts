/** A request that was understood and turned down. The message is for whoever asked. */
export class Refusal extends Error {
  override readonly name = "Refusal";

  constructor(
    readonly kind: "forbidden" | "not-found" | "conflict" | "invalid",
    message: string,
  ) {
    super(message);
  }
}

/** The rest of the request was carried out, so the audit log must not call it refused. */
export class PartialRefusal extends Refusal {}

export const HTTP_STATUS = { forbidden: 403, "not-found": 404, conflict: 409, invalid: 422 } as const;

/** Also for a layer that the asker may not view. */
export const noSuchLayer = (repository: string, id: string): Refusal =>
  new Refusal("not-found", `${repository} has no layer ${id}.`);
