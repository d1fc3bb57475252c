import { z } from "zod";
import type { Host } from "../host.ts";
import type { HostApi } from "./github-style-api.ts";
import { collaboratorPermission } from "./github-style-people.ts";
import { unless } from "./retries.ts";

const Team = z.object({ id: z.number(), name: z.string(), units_map: z.record(z.string(), z.string()).nullish() });
type Team = z.infer<typeof Team>;
const Member = z.object({ login: z.string() });

const isSame = (a: string, b: string): boolean => a.toLowerCase() === b.toLowerCase();
const unseen = (team: string): Error =>
  new Error(`The token cannot see the team ${team}. Its account must be in that team, or own the organisation.`);

/** Undefined when the token cannot see. The route for one member has the same 404 for that as for "no". */
async function isIn(api: HostApi, { id }: Team, login: string): Promise<boolean | undefined> {
  const members = await unless([403, 404], api.list(`GET /teams/${id}/members`));
  return members?.some((member) => isSame(Member.parse(member).login, login));
}

/** 405 means that a person owns the repository. */
async function teamsOf(api: HostApi, repository: string): Promise<Team[]> {
  return Team.array().parse((await unless([405], api.send(`GET ${repository}/teams`))) ?? []);
}

export async function readsByTeam(api: HostApi, repository: string, login: string): Promise<boolean> {
  for (const team of await teamsOf(api, repository)) {
    if ((team.units_map?.["repo.code"] ?? "none") !== "none" && (await isIn(api, team, login))) return true;
  }
  return false;
}

export function giteaPeople(api: HostApi, repository: string): Pick<Host, "permission" | "isMember"> {
  return {
    /** Gitea answers "none" for someone who can push through a team, so the teams that can are asked too. */
    async permission(login) {
      const direct = await collaboratorPermission(api, repository, login);
      if (direct !== "none") return direct;
      const teams = await teamsOf(api, repository);
      let hidden: Team | undefined;
      for (const team of teams.filter(({ units_map }) => units_map?.["repo.code"] === "write")) {
        const answer = await isIn(api, team, login);
        if (answer) return "write";
        if (answer === undefined) hidden = team;
      }
      if (hidden) throw unseen(hidden.name);
      return "none";
    },
    async isMember(team, login) {
      const [org] = team.split("/");
      const teams = Team.array().parse((await unless([403, 404], api.list("GET /orgs/{org}/teams", { org }))) ?? []);
      const found = teams.find(({ name }) => isSame(`${org}/${name}`, team));
      const answer = found && (await isIn(api, found, login));
      if (answer === undefined) throw unseen(team);
      return answer;
    },
  };
}
