import { expect, it } from "vitest";
import { Repository } from "../../../src/core/config/deployment.ts";
import { clonePlace } from "../../../src/core/git/clone-place.ts";

const URL = "https://git.example.com/acme/live";

it.each([
  [{ url: URL }, "live", URL],
  [{ url: `${URL}.git` }, "live", `${URL}.git`],
  [{ url: URL, checkout: { origin: "git@git.example.com:Cloud.Live.git" } }, "Cloud.Live", undefined],
  [{ url: URL, checkout: { origin: "/srv/git/platform/.git/" } }, "platform", undefined],
  [{ url: URL, checkout: { origin: "https://me:token@git.example.com/acme/live" } }, "live", URL],
  [{ url: URL, checkout: { origin: ".." } }, "infra", undefined],
  [{ url: URL, checkout: { directory: "my copy" } }, "my copy", URL],
])("%j is cloned into %s", (settings, directory, shown) => {
  const repository = Repository.parse({ name: "infra", host: "gitea", ...settings });
  const origin = shown ?? repository.checkout?.origin;
  expect(clonePlace(repository)).toEqual({ directory, origin, branch: "main" });
});
