import { expect, it } from "vitest";
import { parseConfigFile } from "../../../src/core/git/config-file.ts";
import { submoduleUrl } from "../../../src/core/git/gitmodules.ts";
import { parseLfsConfig } from "../../../src/core/git/lfs-config.ts";
import { remoteAddress } from "../../../src/core/git/remote-address.ts";
import { repositoryWith } from "../../support/submodules.ts";

const ALLOWED = [
  { url: "https://other.example/vendor", secret: "vendor" },
  { url: "https://mirror.example/work/", insteadOf: ["git@work-alias:"] },
];
const addressOf = (url: string, root = "https://host.example") =>
  remoteAddress(submoduleUrl(url, `${root}/acme/infra.git`), root, ALLOWED);

it.each([
  ["../modules.git", "https://host.example/acme/modules.git"],
  ["../../team/modules/", "https://host.example/team/modules"],
  ["../../../../other.example/x", "https://host.example/other.example/x"],
  ["git@host.example:acme/modules.git", "https://host.example/acme/modules.git"],
  ["ssh://git@HOST.example:2222/acme/modules", "https://host.example/acme/modules"],
  ["ssh://git@ssh.host.example:443/acme/modules", "https://host.example/acme/modules"],
  ["git://host.example/acme/modules", "https://host.example/acme/modules"],
  ["http://user:secret@host.example/acme/modules", "https://host.example/acme/modules"],
  ["git@other.example:vendor/x.git", "https://other.example/vendor/x.git"],
  ["git@work-alias:acme/x.git", "https://mirror.example/work/acme/x.git"],
])("asks for %s at %s", (written, url) => {
  expect(addressOf(written)).toMatchObject({ url, isOnHost: url.startsWith("https://host.example/") });
});

it("adds the host's sub-path to an ssh address", () => {
  expect(addressOf("git@host.example:acme/x", "https://host.example/git").url).toBe("https://host.example/git/acme/x");
});

it.each([
  "https://elsewhere.example/acme/x",
  "https://host.example:8443/acme/x",
  "https://host.example.elsewhere.example/acme/x",
  "https://host.example@elsewhere.example/acme/x",
  "https://other.example/vendor-two/x",
  "https://other.example/vendor/../private/x",
  "https://other.example/vendor/..%2fprivate/x",
  "git@work-alias:../private/x",
  "https://host.example/api/v1/user?",
  "file:///srv/modules",
  "/srv/modules",
  "ext::sh",
])("refuses %s", (written) => {
  expect(() => addressOf(written)).toThrow(/allowedRemotes|not a plain https/);
});

it("resolves a relative URL against an scp-style parent, and never keeps a password", () => {
  expect(submoduleUrl("../b.git", "git@host.example:acme/a.git")).toBe("git@host.example:acme/b.git");
  expect(submoduleUrl("https://u:secret@host.example/a", "")).toBe("https://host.example/a");
});

it("reads a config file as git does", () => {
  const text = [
    '\uFEFF; a comment\n[SubModule "a \\"b\\".c"] Path = a b  # said',
    '\turl = "../x;y" z\\\n.git',
    "[submodule.Old]\n  shallow\n  url=\n",
  ].join("\r\n");
  const byGit = repositoryWith({ file: text }).git("config", "--file", "file", "--list");
  const lines = parseConfigFile("file", Buffer.from(text)).map(
    ({ section, subsection, key, value }) => `${section}.${subsection}.${key}=${value}`,
  );
  expect(lines.join("\n")).toBe(byGit.replace("shallow", "shallow=true"));
  expect(() => parseConfigFile(".gitmodules", Buffer.from("[a]\n<<<<<<< HEAD\n"))).toThrow(".gitmodules:2: expected");
});

it("knows which files .lfsconfig leaves out of a clone", () => {
  const { isFetched } = parseLfsConfig("", Buffer.from("[lfs]\nfetchinclude = app, /db/\nfetchexclude = *.iso"));
  expect(["app/a", "x/app/a", "db/a", "x/db/a", "app/a.iso"].filter(isFetched)).toEqual(["app/a", "x/app/a", "db/a"]);
});
