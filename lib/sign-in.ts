import { CfnOutput, Duration } from "aws-cdk-lib";
import { type HttpApi, HttpMethod } from "aws-cdk-lib/aws-apigatewayv2";
import { HttpLambdaIntegration } from "aws-cdk-lib/aws-apigatewayv2-integrations";
import { Rule, RuleTargetInput, Schedule } from "aws-cdk-lib/aws-events";
import { LambdaFunction } from "aws-cdk-lib/aws-events-targets";
import { Construct } from "constructs";
import type { z } from "zod";
import { CALLBACK_PATH, CONFIRM_ACCOUNTS, type Env } from "../lambdas/auth/contract.ts";
import { groupsNamedIn } from "../src/core/access/person.ts";
import { secretNames } from "../src/core/config/secret-names.ts";
import { ACCOUNT_CHECK_MINUTES, hasClientSecret } from "../src/core/config/sign-in.ts";
import { accept } from "./accept.ts";
import { DEPLOYMENT_FILE } from "./deployment-layer.ts";
import type { Foundation } from "./foundation.ts";
import { TostadaFunction } from "./tostada-function.ts";
import { UserPool } from "./user-pool.ts";

/** The routes under /auth. Without `signIn` they only say that there is no provider, and may do nothing. */
export class SignIn extends Construct {
  /** Empty unless the stack makes a pool. */
  readonly userPoolArns: string[];

  constructor(scope: Construct, id: string, foundation: Foundation, api: HttpApi) {
    super(scope, id);
    const { names, storage, deployment } = foundation;
    const { signIn } = deployment;
    const callbackUrl = `${api.apiEndpoint}${CALLBACK_PATH}`;
    const pool = signIn?.cognito && new UserPool(this, "Users", foundation, callbackUrl);
    this.userPoolArns = pool ? [pool.arn] : [];
    const secrets = hasClientSecret(signIn) ? [secretNames.oidcClientSecret(names.prefix)] : [];

    const { lambda } = new TostadaFunction(this, "Auth", {
      foundation,
      lambda: "auth",
      environment: {
        DEPLOYMENT_FILE,
        SECRET_PREFIX: names.prefix,
        TABLE_NAME: storage.table.tableName,
        PUBLIC_URL: api.apiEndpoint,
        ...(pool && { COGNITO_ISSUER: pool.issuer, COGNITO_CLIENT_ID: pool.clientId }),
      } satisfies z.input<typeof Env>,
      may: signIn
        ? { secrets, items: { GetItem: ["sign-in#"], Query: ["tokens"], PutItem: ["sign-in#", "audit#"] } }
        : {},
      timeoutSeconds: 29,
    });
    if (signIn)
      new Rule(this, "ConfirmAccounts", {
        ruleName: names.of("accounts"),
        schedule: Schedule.rate(Duration.minutes(ACCOUNT_CHECK_MINUTES)),
        targets: [new LambdaFunction(lambda, { event: RuleTargetInput.fromObject(CONFIRM_ACCOUNTS) })],
      });
    const routes = api.addRoutes({
      path: "/auth/{step}",
      methods: [HttpMethod.GET, HttpMethod.POST],
      integration: new HttpLambdaIntegration("Auth", lambda),
    });
    for (const route of routes) accept(route, { APIG4: "This is where people sign in." });

    const output = (name: string, value: string): CfnOutput => new CfnOutput(scope, name, { value });
    if (signIn?.oidc) output("SignInRedirectUri", callbackUrl);
    for (const secret of secrets) output("SignInClientSecret", secret);
    if (pool) output("SignInFirstUser", firstUser(pool.id, groupsNamedIn(deployment.access)));
  }
}

function firstUser(pool: string, [group]: readonly string[]): string {
  const user = `--user-pool-id ${pool} --username "$EMAIL"`;
  return [
    `aws cognito-idp admin-create-user ${user} --desired-delivery-mediums EMAIL --user-attributes Name=email,Value="$EMAIL" Name=email_verified,Value=true`,
    ...(group ? [`aws cognito-idp admin-add-user-to-group ${user} --group-name ${group}`] : []),
  ].join(" && ");
}
