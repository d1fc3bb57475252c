/** How a state begins: a plain one, and an encrypted one with its fields in either order. */
const OPENINGS = [
  /"version": ?\d+,\s*"terraform_version": ?"[^"\n]*",\s*"serial":/,
  /"serial": ?\d+,\s*"lineage":/,
  /"meta":[^\n]*"encrypted_data":/,
];

/**
 * Where the engine can write its state neither to the backend nor to a file, it prints it. This finds it, even cut
 * short, but no other JSON that an output or a provider's error shows.
 */
export const PRINTED_STATE = new RegExp(
  String.raw`^\{(?=\s*(?:${OPENINGS.map(({ source }) => source).join("|")}))(?:"[^\n]*|\n(?:[^]*?\n\}$|[^]*))`,
  "m",
);
