import { Failure, oneOf, stringsIn, Unknown } from "../../hcl/value.ts";
import type { Base } from "../file-reader.ts";
import type { ConfigReader } from "./config.ts";
import { type Found, valueIn } from "./parts.ts";

/**
 * Watches what hooks and extra arguments name. Gives the variable files, and whether variables may also be set in a way
 * that is not followed.
 */
export function extraArguments(
  reader: ConfigReader,
  terraform: readonly Found[],
  bases: readonly Base[],
): { files: string[]; mayOverride: boolean } {
  const files: string[] = [];
  let mayOverride = false;
  for (const { part, block: outer } of terraform) {
    for (const block of outer.blocks) {
      for (const { name, at } of block.attributes) {
        const value = valueIn(part, block, name) ?? null;
        if (name !== "required_var_files" && name !== "optional_var_files") {
          reader.files.mention(value, bases, false);
          mayOverride ||=
            name === "env_vars" || (name === "arguments" && stringsIn(value).some((text) => /^(--?var|\0)/.test(text)));
          continue;
        }
        mayOverride ||= value instanceof Unknown;
        for (const path of Array.isArray(value) ? value : stringsIn(value).map((text) => oneOf([text]))) {
          mayOverride ||= path instanceof Unknown;
          const results = bases.map((base) =>
            reader.files.read(path, base, { source: part.source, at }, (_, file) => files.push(file)),
          );
          if (name === "required_var_files" && results.every((result) => result instanceof Failure))
            reader.report(results);
        }
      }
    }
  }
  return { files, mayOverride };
}
