import { simpleCommands } from "../shell-script.ts";
import { shellWords } from "../shell-words.ts";

const anyUse = (names: string): [string, RegExp][] => names.split(" ").map((name) => [name, /^/]);
const OF_ENGINE =
  /^(-?-?version|-v|fmt|validate|show|output|graph|workspace (list|show)|providers(?! (lock|mirror)))( |$)/;

/** By program, the arguments with which it changes neither the code nor what `init` and `plan` left. */
const READ_ONLY = new Map<string, RegExp>([
  ...anyUse(": true false exit set cd test [ [[ echo printf sleep date pwd whoami id which printenv basename dirname"),
  ...anyUse("cat ls grep egrep head tail wc cut tr jq diff"),
  ...anyUse("tfsec checkov trivy terrascan conftest opa regula kics snyk infracost terraform-compliance"),
  ["env", /^$/],
  ["sort", /^(-[nru]+ ?)*$/],
  ["command", /^-v /],
  ["tflint", /^(?!.*--fix)/s],
  ["curl", /^(?!(.* )?(-[a-zA-Z]*[oOK]|--(output|remote-name|config)))/s],
  ["git", /^(status|log|diff|show|rev-parse|--version)( |$)(?!.*--output)/s],
  ["aws", /^(sts get-caller-identity|--version)( |$)/],
  ["terraform", OF_ENGINE],
  ["tofu", OF_ENGINE],
  ["terragrunt", /^(-?-?version|hclfmt|hclvalidate|hcl (fmt|format|validate)|validate(-inputs)?|show|output)( |$)/],
]);
const KEYWORDS = /^((if|then|elif|else|fi|while|until|do|done|!|\{|\})( |$))*/;
const ASSIGNMENTS = /^((?!PATH=)[A-Za-z_]\w*=("[^"]*"|'[^']*'|[^\s"'])*( |$))*/;
const SUBSTITUTION = /\$\(([^()]*)\)/g;
const SCRATCH = /^["']?(\/dev\/(null|stdout|stderr)|\/tmp\/(?!.*\.\.).*)["']?$/;
/** A saved plan reads no report that is written after it. */
const REPORT = /^["']?(\$\{?SHOWFILE\}?|(?!.*\.(tf|tfvars|tofu)\.json)[^$]*\.(json|txt|log|md|xml|html|sarif))["']?$/;

/** Whether a script is known to leave the backend, the workspace, the variables and the code alone. */
export function isReadOnly(script: string, isPlanned: boolean): boolean {
  const inner = [...script.matchAll(SUBSTITUTION)].map(([, command = ""]) => command);
  const outer = script.replaceAll(SUBSTITUTION, "$$_");
  if (/`|\$\(/.test(outer)) return false;
  return [outer, ...inner].every((part) =>
    simpleCommands(part)?.every(({ text, writes }) => {
      if (!writes.every((file) => SCRATCH.test(file) || (isPlanned && REPORT.test(file)))) return false;
      const words = shellWords(text.replace(KEYWORDS, "").replace(ASSIGNMENTS, ""));
      if (words?.length === 0) return true;
      const [program = "", ...args] = words ?? [];
      return READ_ONLY.get(program.replace(/\$\{?ATLANTIS_TERRAFORM_VERSION\}?$/, ""))?.test(args.join(" "));
    }),
  );
}
