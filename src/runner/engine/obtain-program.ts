import { join } from "node:path";
import { ENGINE_VERSIONS } from "../../adapters/engine-release.ts";
import { firstInstalled, identify, type Installed, suits } from "../../adapters/installed-programs.ts";
import {
  chooseVersion,
  describeWanted,
  exactVersion,
  needsList,
  noVersionMessage,
  OPERATOR_FILE,
  withoutIgnored,
} from "../../core/engines/choose-version.ts";
import { type Product, PRODUCTS } from "../../core/engines/products.ts";
import { isVersion } from "../../core/engines/version.ts";
import type { Wanted } from "../../core/engines/wanted.ts";
import type { RunContext } from "../context.ts";
import { asFailure, RunFailure } from "../failure.ts";
import { downloadRelease, offeredVersions } from "./mirrored-release.ts";

export type Obtained = Pick<Installed, "file" | "version">;

/** A constraint that newer versions ignore still says what the code was written for, so it holds for as long as it can. */
export async function obtainProgram(context: RunContext, product: Product, wanted: Wanted): Promise<Obtained> {
  try {
    return await obtainSuitable(context, product, wanted);
  } catch (error) {
    const rest = withoutIgnored(wanted);
    if (!rest || context.supervisor.stopReason || asFailure(error).kind === "transient") throw error;
    return obtainSuitable(context, product, rest).catch(() => Promise.reject(error));
  }
}

/** A copy on PATH that suits the layer, or else the best release that the mirror has. */
async function obtainSuitable(context: RunContext, product: Product, wanted: Wanted): Promise<Obtained> {
  const { program, title } = PRODUCTS[product];
  const atHand = await firstInstalled(product, (one) => suits(wanted, one));
  if (atHand && !needsList(wanted)) return atHand;
  const asked = describeWanted(wanted);
  const explained = (error: unknown): never => {
    const { kind, message } = asFailure(error);
    const lack = asked ? `No ${program} on PATH is known to satisfy ${asked}.` : `${program} is not on PATH.`;
    throw context.supervisor.stopReason ?? new RunFailure(kind, `${lack} ${message}`);
  };

  let version = asked ? exactVersion(wanted) : ENGINE_VERSIONS[program];
  if (version === undefined) {
    let offered: string[];
    try {
      offered = await offeredVersions(context, product);
    } catch (error) {
      if (!atHand || context.supervisor.stopReason) return explained(error);
      context.log.note(`${asFailure(error).message} So ${title} ${atHand.version} from PATH stands in for ${asked}.`);
      return atHand;
    }
    const mayGiveWay = wanted.pin?.file === OPERATOR_FILE && wanted.constraints;
    version = chooseVersion(wanted, offered);
    if (version === undefined && mayGiveWay)
      return obtainSuitable(context, product, { constraints: wanted.constraints });
    if (version === undefined) throw new RunFailure("engine", noVersionMessage(product, wanted, offered));
    const chosen = atHand && (await firstInstalled(product, (one) => one.version === version && suits(wanted, one)));
    if (chosen) return chosen;
  }
  return install(context, product, version).catch(explained);
}

/** For an apply, which runs the version that made its plan or does not start. */
export async function obtainExactly(context: RunContext, product: Product, version: string): Promise<Obtained> {
  const needsNumber = product === "terragrunt" && context.job.layer.versions?.terragrunt?.constraints !== undefined;
  const atHand = await firstInstalled(
    product,
    (one) => one.version === version && (one.knowsItsVersion || !needsNumber),
  );
  if (atHand) return atHand;
  const lack = `The plan was made by ${PRODUCTS[product].title} ${version}, which this task does not have.`;
  if (!isVersion(version)) throw new RunFailure("stale", `${lack} The layer needs a new plan.`);
  return install(context, product, version).catch((error: unknown) => {
    const { kind, message } = asFailure(error);
    throw context.supervisor.stopReason ?? new RunFailure(kind, `${lack} ${message} Nothing was changed.`);
  });
}

async function install(context: RunContext, product: Product, version: string): Promise<Obtained> {
  const { program, title } = PRODUCTS[product];
  context.log.note(`Getting ${title} ${version} from the mirror.`);
  const file = join(context.paths.scratch, "releases", program);
  await downloadRelease(context, product, version, file);
  const installed = await identify(product, file);
  if (!installed) throw new RunFailure("engine", `The mirror's ${title} ${version} does not run in this task.`);
  if (installed.knowsItsVersion && installed.version !== version)
    throw new RunFailure("engine", `The mirror's ${title} ${version} says that it is ${installed.version}.`);
  return { file, version };
}
