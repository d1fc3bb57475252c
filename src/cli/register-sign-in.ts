import { type Command, Option } from "commander";
import { remote, type RemoteFlags } from "./remote.ts";

export interface LoginFlags {
  readonly browser: boolean;
  readonly withToken?: boolean;
  readonly json?: boolean;
}

export interface TokenFlags extends RemoteFlags {
  readonly rights: string[];
  readonly repositories?: string[];
  readonly layers?: string[];
  readonly keys?: string[];
  readonly expiresIn: string;
  readonly service?: boolean;
}

const list = (text: string, earlier: string[] = []): string[] => [
  ...earlier,
  ...text.split(",").map((one) => one.trim()),
];

export function registerSignIn(program: Command): void {
  const commands = (): Promise<typeof import("./sign-in-commands.ts")> => import("./sign-in-commands.ts");
  const URL_ARGUMENT = ["[url]", "the installation's URL; by default TOSTADA_URL, or that of the last login"] as const;

  program
    .command("login")
    .description("sign in through the browser or with a token, and stay signed in")
    .argument(...URL_ARGUMENT)
    .option("--no-browser", "print the link, and do not open it")
    .addOption(new Option("--with-token", "read a token from standard input").conflicts("browser"))
    .option("--json", "print one JSON value")
    .addHelpText(
      "after",
      "\nExamples:\n  tostada login https://tostada.example.com\n  tostada login https://tostada.example.com --with-token < token.txt",
    )
    .action(async (url: string | undefined, flags: LoginFlags) => (await commands()).login(url, flags));
  program
    .command("logout")
    .description("end the saved session, and forget it")
    .argument(...URL_ARGUMENT)
    .option("--json", "print one JSON value")
    .action(async (url: string | undefined, flags: RemoteFlags) => (await commands()).logout(url, flags));
  remote(program, "whoami", "show who you are signed in as, and what you may do").action(async (flags: RemoteFlags) =>
    (await commands()).whoami(flags),
  );

  const token = program.command("token").description("make, list and revoke expiring tokens for scripts");
  remote(token, "create", "make a token with some of your rights, and print it this once")
    .argument("<name>", "what it is for; the audit log shows it")
    .requiredOption("--rights <rights>", "with commas between them, such as view,plan", list)
    .option("--repositories <names>", "only in these repositories", list)
    .option("--layers <globs>", "only on these layers", list)
    .option("--keys <globs>", "only on these keys of the store", list)
    .option("--expires-in <duration>", "how long it lasts, such as 12h or 30d", "30d")
    .option("--service", "it belongs to no person, and outlasts your account; for administrators")
    .addHelpText(
      "after",
      "\nExample:\n  tostada token create nightly --rights view,plan --layers 'dev/**' --expires-in 7d",
    )
    .action(async (name: string, flags: TokenFlags) => (await commands()).createToken(name, flags));
  remote(token, "list", "list your tokens; if you administer every repository, everyone's").action(
    async (flags: RemoteFlags) => (await commands()).listTokens(flags),
  );
  remote(token, "revoke", "end a token at once")
    .argument("<id>", "as `tostada token list` shows it")
    .action(async (id: string, flags: RemoteFlags) => (await commands()).revokeToken(id, flags));
}
