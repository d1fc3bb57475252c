import { randomBytes } from "node:crypto";
import { createWriteStream } from "node:fs";
import { pipeline } from "node:stream/promises";
import { z } from "zod";
import {
  ClaimResponse,
  GATEWAY_ROUTES,
  Job,
  LinkResponse,
  type RunnerEnv,
  type RunObject,
} from "../../core/runs/protocol.ts";
import type { Masker } from "../../core/masking/masker.ts";
import { FinalAnswer, Throttled, withRetries } from "./http.ts";
import { ask, type Body, send, sizeOf } from "./send.ts";
import { signedHeaders } from "./sign.ts";
import { taskCredentials } from "./task-credentials.ts";

const CALL_TIMEOUT_MS = 35_000;
const DOWNLOAD_TIMEOUT_MS = 600_000;
const SLOWEST_BYTES_PER_MS = 500;

/** The runner's only way to the control plane: two signed routes, and the presigned links that they hand out. */
export class Gateway {
  readonly #env: RunnerEnv;
  readonly #masker: Masker;
  #token = "";

  constructor(env: RunnerEnv, masker: Masker) {
    this.#env = env;
    this.#masker = masker;
  }

  async claim(): Promise<Job> {
    const request = { code: this.#env.TOSTADA_CLAIM_CODE, nonce: randomBytes(24).toString("hex") };
    const answer = await withRetries("claim the run", () => this.#call(GATEWAY_ROUTES.claim, request));
    const { token, job } = ClaimResponse.parse(answer);
    this.#masker.addSecrets([token]);
    this.#token = token;
    if (!job.isInBucket) return job;
    const whole = await withRetries("download the job", async () => {
      const { ok, status, text } = await ask(await this.#link({ name: "job" }), { timeoutMs: DOWNLOAD_TIMEOUT_MS });
      if (!ok) throw new Error(`the bucket answered ${status}`);
      return text;
    });
    return { ...Job.parse(JSON.parse(whole)), mirrorToken: job.mirrorToken };
  }

  upload(object: RunObject, body: Body): Promise<void> {
    return withRetries(`upload the ${object.name}`, async () => {
      const timeoutMs = CALL_TIMEOUT_MS + Math.ceil(sizeOf(body) / SLOWEST_BYTES_PER_MS);
      const { ok, status } = await ask(await this.#link(object), { method: "PUT", body, timeoutMs });
      if (!ok) throw new Error(`the bucket answered ${status}`);
    });
  }

  download(object: RunObject, file: string): Promise<void> {
    return withRetries(`download the ${object.name}`, async () => {
      const answer = await send(await this.#link(object), { timeoutMs: DOWNLOAD_TIMEOUT_MS });
      if (answer.statusCode === 200) return pipeline(answer, createWriteStream(file, { mode: 0o600 }));
      answer.destroy();
      if (answer.statusCode === 404)
        throw new FinalAnswer(404, `The bucket no longer holds this run's ${object.name}.`);
      throw new Error(`the bucket answered ${answer.statusCode}`);
    });
  }

  async #link(object: RunObject): Promise<string> {
    return LinkResponse.parse(await this.#call(GATEWAY_ROUTES.link, { token: this.#token, object })).url;
  }

  async #call(route: string, fields: object): Promise<unknown> {
    const url = new URL(this.#env.TOSTADA_GATEWAY_URL.replace(/\/+$/, "") + route);
    const body = JSON.stringify({ runId: this.#env.TOSTADA_RUN_ID, ...fields });
    const role = await taskCredentials();
    this.#masker.addSecrets([role.AccessKeyId, role.SecretAccessKey, role.Token ?? ""]);
    const request = { method: "POST", headers: { "content-type": "application/json" }, body };
    const headers = await signedHeaders(role, {
      service: "execute-api",
      region: this.#env.AWS_REGION,
      url,
      ...request,
    });
    const { ok, status, text } = await ask(url.href, { ...request, headers, timeoutMs: CALL_TIMEOUT_MS });
    if (ok) return JSON.parse(text);
    const message = `The gateway answered ${status}: ${reasonIn(text)}`;
    // An HTTP API answers 429 at its own limit, and 503 at Lambda's.
    if (status === 429 || status === 503) throw new Throttled(message);
    throw status >= 500 ? new Error(message) : new FinalAnswer(status, message);
  }
}

function reasonIn(body: string): string {
  try {
    return z.object({ message: z.string() }).parse(JSON.parse(body)).message;
  } catch {
    return "no reason given";
  }
}
