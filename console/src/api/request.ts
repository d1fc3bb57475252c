import { session } from "../sign-in/session.ts";
import { inConsoleWords } from "./wording.ts";

/** `status` is 0 when there was no answer. */
export class RequestError extends Error {
  constructor(
    message: string,
    readonly status: number,
  ) {
    super(message);
  }

  get isPassing(): boolean {
    return this.status === 0 || this.status === 429 || this.status >= 500;
  }
}

export type Query = Record<string, string | number | boolean | undefined>;

/** Leaves out what is empty. */
export function withQuery(path: string, query: Query = {}): string {
  const given = Object.entries(query).flatMap(([name, value]) => ((value ?? "") === "" ? [] : [[name, String(value)]]));
  return given.length > 0 ? `${path}?${new URLSearchParams(given)}` : path;
}

/** The stack serves this page and the API from one release, so answers are not checked against their schemas. */
export async function fetchJson<T>(url: string, init: RequestInit = {}): Promise<T> {
  const response = await fetch(url, {
    ...init,
    headers: { "content-type": "application/json", ...init.headers },
  }).catch(() => {
    throw new RequestError("Tostada cannot be reached. Check your connection.", 0);
  });
  if (response.status === 204) return undefined as T;
  const answer = (await response.json().catch(() => undefined)) as (T & { message?: string }) | undefined;
  if (response.ok && answer) return answer;
  const status = response.ok ? 0 : response.status;
  const message = answer?.message ?? `Tostada answered ${response.status}, with nothing to read.`;
  throw new RequestError(inConsoleWords(message), status);
}

async function request<T>(route: string, init: RequestInit): Promise<T> {
  const token = session.token();
  try {
    return await fetchJson<T>(`/api/v1${route}`, { ...init, headers: { authorization: `Bearer ${token}` } });
  } catch (error) {
    if (error instanceof RequestError && error.status === 401 && token === session.token())
      session.end("Your sign-in has ended. Sign in again.");
    throw error;
  }
}

export const api = {
  get: <T>(route: string, query?: Query, signal?: AbortSignal): Promise<T> =>
    request(withQuery(route, query), { signal }),
  post: <T>(route: string, body: object = {}): Promise<T> =>
    request(route, { method: "POST", body: JSON.stringify(body) }),
  delete: (route: string): Promise<unknown> => request(route, { method: "DELETE" }),
};

export const inRepository = (name: string, route: string): string =>
  `/repositories/${encodeURIComponent(name)}/${route}`;
