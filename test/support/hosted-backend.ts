import { createHash } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:https";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { loopbackCertificate } from "../../src/local/aws/certificate.ts";

export interface HostedWorkspace {
  readonly mode: "local" | "remote" | "agent";
  locked?: boolean;
  state?: string;
}

const TOKEN = "hosted-backend-token";
type Answer = readonly [status: number, body?: unknown];
const NOT_FOUND: Answer = [404, { errors: [{ status: "404", title: "not found" }] }];
const conflict = (detail: string): Answer => [409, { errors: [{ status: "409", title: "conflict", detail }] }];

/**
 * The API behind the `cloud` and `remote` backends, for the organization `acme`, as far as it keeps state. Every other
 * request, such as one that would start a run, fails and is listed in `unexpected`.
 */
export async function startHostedBackend(directory: string) {
  const { key, cert, trust } = await loopbackCertificate(directory);
  const workspaces = new Map<string, HostedWorkspace>();
  const unexpected: string[] = [];
  const checksums = new Map<string, string>();

  const shown = (name: string, { mode, locked = false }: HostedWorkspace) => ({
    type: "workspaces",
    id: `ws-${name}`,
    attributes: {
      name,
      locked,
      "execution-mode": mode,
      operations: mode !== "local",
      "terraform-version": "latest",
      "tag-names": ["app"],
      permissions: { "can-queue-run": true, "can-queue-apply": true, "can-lock": true },
    },
  });
  const version = (name: string) => ({
    data: {
      type: "state-versions",
      id: `sv-${name}`,
      attributes: {
        "hosted-state-download-url": `https://${host}/objects/${name}/state`,
        "hosted-state-upload-url": `https://${host}/objects/${name}/state`,
        "hosted-json-state-upload-url": `https://${host}/objects/${name}/json`,
      },
    },
  });

  function answer(request: string, body: string): Answer | undefined {
    if (request === "GET /api/v2/ping") return [204];
    if (request === "GET /api/v2/organizations/acme/entitlement-set")
      return [200, { data: { type: "entitlement-sets", id: "org-acme", attributes: { operations: true } } }];
    if (request === "GET /api/v2/organizations/acme/workspaces") {
      const meta = { pagination: { "current-page": 1, "total-pages": 1 } };
      return [200, { data: [...workspaces].map(([name, one]) => shown(name, one)), meta }];
    }
    const [, method, name = "", rest] =
      /^(\w+) \/(?:objects\/|api\/v2\/(?:organizations\/acme\/workspaces\/|workspaces\/ws-|state-versions\/sv-))([\w-]+)(.*)$/.exec(
        request,
      ) ?? [];
    if (!method) return undefined;
    const workspace = workspaces.get(name);
    if (!workspace) return NOT_FOUND;
    switch (method + rest) {
      case "GET":
        return [200, request.includes("/sv-") ? version(name) : { data: shown(name, workspace) }];
      case "GET/current-state-version":
        return workspace.state ? [200, version(name)] : NOT_FOUND;
      case "GET/tag-bindings":
        return [200, { data: [{ type: "tag-bindings", id: "tb-app", attributes: { key: "app", value: "" } }] }];
      case "GET/state":
        return [200, workspace.state];
      case "POST/state-versions":
        checksums.set(name, JSON.parse(body).data.attributes.md5);
        return workspace.locked ? [201, version(name)] : conflict("The workspace must be locked");
      case "PUT/state":
        if (createHash("md5").update(body).digest("hex") !== checksums.get(name)) return [412];
        workspace.state = body;
        return [200];
      case "PUT/json":
        return [200];
      case "POST/actions/lock":
      case "POST/actions/unlock":
      case "POST/actions/force-unlock": {
        const locks = rest === "/actions/lock";
        if (Boolean(workspace.locked) === locks) return conflict(`Workspace already ${locks ? "" : "un"}locked`);
        workspace.locked = locks;
        return [200, { data: shown(name, workspace) }];
      }
      default:
        return undefined;
    }
  }

  const server = createServer({ key, cert }, async (request, response) => {
    const line = `${request.method} ${request.url?.split("?")[0]}`;
    const body = await text(request);
    const send = ([status, content]: Answer, type = "application/vnd.api+json") =>
      response
        .writeHead(status, { "content-type": type, "tfp-api-version": "2.6" })
        .end(typeof content === "object" ? JSON.stringify(content) : content);
    if (line === "GET /.well-known/terraform.json")
      return send([200, { "tfe.v2": "/api/v2/", "tfe.v2.1": "/api/v2/", "state.v2": "/api/v2/" }], "application/json");
    // An upload's address is its own proof.
    if (request.method !== "PUT" && request.headers.authorization !== `Bearer ${TOKEN}`) return send([401]);
    const answered = answer(line, body);
    if (!answered) unexpected.push(line);
    return send(answered ?? [400]);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const host = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  return {
    host,
    workspaces,
    unexpected,
    /** The block's settings, but for its workspaces. */
    settings: `hostname = "${host}"\norganization = "acme"\ntoken = "${TOKEN}"`,
    env: { ...trust, CHECKPOINT_DISABLE: "1" },
    close: () => server.close().closeAllConnections(),
  };
}
