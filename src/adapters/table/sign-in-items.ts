import { Account } from "../../core/access/account.ts";
import { ScopedToken, Session, SignInCode, Strangers } from "../../core/access/credentials.ts";
import { type Connection, Items } from "./items.ts";

export interface SignInItems {
  readonly people: Items<Account, string>;
  /** These two are found by their hash. */
  readonly codes: Items<SignInCode, string>;
  readonly sessions: Items<Session, string>;
  /** By id; an empty one is the prefix of them all. */
  readonly tokens: Items<ScopedToken, string>;
  /** By day, as in `2026-12-25`. */
  readonly strangers: Items<Strangers, string>;
}

export function signInItems(connection: Connection): SignInItems {
  return {
    people: new Items(connection, Account, (id) => ({ pk: `sign-in#person#${id}`, sk: "person" })),
    codes: new Items(connection, SignInCode, (hash) => ({ pk: `sign-in#code#${hash}`, sk: "code" })),
    sessions: new Items(connection, Session, (hash) => ({ pk: `sign-in#session#${hash}`, sk: "session" })),
    tokens: new Items(connection, ScopedToken, (id) => ({ pk: "tokens", sk: `token#${id}` })),
    strangers: new Items(connection, Strangers, (day) => ({ pk: `sign-in#strangers#${day}`, sk: "strangers" })),
  };
}
