import { type OpenAPIHono, z } from "@hono/zod-openapi";
import type { Actor } from "../../src/core/access/authorise.ts";
import { ApiError } from "../../src/core/api-schemas.ts";

export type Api = OpenAPIHono<{ Variables: { actor: Actor } }>;

interface Json<S> {
  description: string;
  content: { "application/json": { schema: S } };
}

export const json = <S extends z.ZodType>(description: string, schema: S): Json<S> => ({
  description,
  content: { "application/json": { schema } },
});

export const refusals = {
  400: json("The request is malformed", ApiError),
  401: json("The token is missing or wrong", ApiError),
  403: json("The caller lacks a right", ApiError),
  404: json("There is no such thing", ApiError),
  409: json("It cannot be done now", ApiError),
};
export const PAGE = "One page; pass `next` as `cursor` for the following one";
export const security = [{ token: [] }];
export const params = z.object({ repository: z.string() });

/** For middleware, which runs before a route has read its parameters. */
export const repositoryInPath = (path: string): string | undefined =>
  /^\/api\/v1\/repositories\/([^/]+)/.exec(path)?.[1];
