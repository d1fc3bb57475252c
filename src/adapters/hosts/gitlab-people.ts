import { z } from "zod";
import type { Host, HostUser } from "../host.ts";
import type { GitlabApi } from "./gitlab-api.ts";
import { unless } from "./retries.ts";

export const User = z.object({ id: z.number(), username: z.string() }).nullish();

/** An author comes without its `bot` flag, so bots are known by the names that GitLab gives them. */
export function toUser(user: z.infer<typeof User>): HostUser | undefined {
  if (!user || user.username === "ghost") return undefined;
  return { login: user.username, isBot: /^((project|group)_\d+_bot|service_account_)/.test(user.username) };
}

const ROLES = { guest: 10, reporter: 20, developer: 30, maintainer: 40 };
const Member = z
  .object({ access_level: z.number(), state: z.string(), membership_state: z.string().default("active") })
  .optional();
const Approvals = z.object({ approved_by: z.array(z.object({ user: User, approved_at: z.string().nullish() })) });
const Version = z.object({ id: z.number(), head_commit_sha: z.string().nullish(), created_at: z.string() });

async function roleOf(api: GitlabApi, login: string, show: (id: number) => Promise<unknown>): Promise<number> {
  const users = User.array().parse(await api.Users.all({ username: login }));
  const user = users.find((one) => one?.username.toLowerCase() === login.toLowerCase());
  const member = user && Member.parse(await unless([404], show(user.id)));
  return member?.state === "active" && member.membership_state === "active" ? member.access_level : 0;
}

/** A guest of a private project cannot read its code. */
export async function mayReadCode(api: GitlabApi, project: string, login: string): Promise<boolean> {
  const role = await roleOf(api, login, (id) => api.ProjectMembers.show(project, id, { includeInherited: true }));
  return role >= ROLES.reporter;
}

export function gitlabPeople(api: GitlabApi, project: string): Pick<Host, "permission" | "isMember" | "approvers"> {
  return {
    async permission(login) {
      const role = await roleOf(api, login, (id) => api.ProjectMembers.show(project, id, { includeInherited: true }));
      return role >= ROLES.maintainer ? "admin" : role >= ROLES.developer ? "write" : "none";
    },
    /** Only direct members count. Everyone in `acme` inherits a place in `acme/security`. */
    async isMember(team, login) {
      if ((await roleOf(api, login, (id) => api.GroupMembers.show(team, id))) >= ROLES.guest) return true;
      await api.Groups.show(team, { withProjects: false });
      return false;
    },
    /** An approval names no commit, and can outlive a push. It counts if it was given since `commit` became the head. */
    async approvers(number, commit) {
      // Approvals are read first, so that a push in between shows among the versions.
      const { approved_by } = Approvals.parse(
        await api.MergeRequestApprovals.showConfiguration(project, { mergerequestIId: number }),
      );
      const versions = Version.array()
        .parse(await api.MergeRequests.allDiffVersions(project, number))
        .toSorted((a, b) => a.id - b.id);
      const lastOther = versions.findLastIndex(({ head_commit_sha }) => head_commit_sha !== commit);
      const pushed = versions[lastOther + 1];
      if (!pushed) return [];
      // Older servers do not say when. There an approval counts only if there has never been another head.
      const isOfCommit = (at: string | null | undefined): boolean =>
        lastOther < 0 || Date.parse(at ?? "") > Date.parse(pushed.created_at);
      return approved_by.flatMap(({ user, approved_at }) => (isOfCommit(approved_at) && toUser(user)?.login) || []);
    },
  };
}
