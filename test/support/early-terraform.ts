import { delimiter, dirname } from "node:path";
import { installEngine } from "../../src/local/supply-engines.ts";

/** The Terraform at hand may be older than `const` variables. */
export const earlyTerraform = () => installEngine("terraform", "1.15.5");

export const pathWithEarlyTerraform = async () => [dirname(await earlyTerraform()), process.env.PATH].join(delimiter);
