/** The block that declares an instance: `module.db["eu"].aws_db_instance.main[0]` gives `module.db.aws_db_instance.main`. */
export function blockAddress(address: string): string {
  return address.replaceAll(/\[(?:\d+|"(?:[^"\\]|\\.)*")\]/g, "");
}

/** The module calls that an address begins with, outermost first: `module.db["eu"]`, `module.replica`. */
export function modulesOf(address: string): string[] {
  return [...address.matchAll(/(module\.[^.[]+(?:\[(?:\d+|"(?:[^"\\]|\\.)*")\])?)\./gsy)].map(([, call = ""]) => call);
}

/** Whether a block's address is that of an `action`, as in `module.db.action.aws_lambda_invoke.migrate`. */
export function isAction(block: string): boolean {
  return /^(?:module\.[^.]+\.)*action\.[^.]+\.[^.]+$/.test(block);
}
