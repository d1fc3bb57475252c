import { listOf } from "../reports/list-of.ts";
import type { Needs } from "./needs.ts";
import { credentialsOf, usesAws } from "./starter-deployment.ts";

/** What the starter deployment assumes of the layers, and what it leaves for a person to decide. */
export function adviceOn(needs: Needs): string[] {
  const { layers, environments, withoutBackend, withBackendFiles, roles, awsProfiles } = needs;
  const variables = credentialsOf(needs);
  const advice: [boolean, string][] = [
    [layers === 0, "No layers were found. `tostada discover` says how to name one; a new layer needs no deploy."],
    [
      environments.length > 0,
      `Directories' names were taken for environments, each with a profile: ${environments.map(({ name }) => name).join(", ")}.`,
    ],
    [usesAws(needs), "Plans get ReadOnlyAccess in the account that you deploy to, and so does whoever may plan."],
    [layers > 0 && !usesAws(needs), "No use of AWS was seen, so plans get no rights there."],
    [
      withoutBackend.length > 0,
      `No remote backend was seen in ${listOf(withoutBackend)}. With an empty managed state, their plans create everything.`,
    ],
    [
      withBackendFiles.length > 0,
      `Several backend files were seen in ${listOf(withBackendFiles)}. To run each with its own state, name them under \`variants\` and \`backendFiles\` in tostada.yaml.`,
    ],
    [
      roles.length > 0,
      `The code assumes roles: ${listOf(roles, 3)}. Those plans fail until you allow each under \`rolesInCode\`, which gives it to every pull request.`,
    ],
    [
      awsProfiles.length > 0,
      `The code names AWS profiles: ${listOf(awsProfiles)}. Those plans fail until each has its roles under \`accounts\`.`,
    ],
    [variables.length > 0, `Providers probably need ${listOf(variables)}. Name their secrets under \`plan.secrets\`.`],
  ];
  return advice.filter(([applies]) => applies).map(([, text]) => text);
}
