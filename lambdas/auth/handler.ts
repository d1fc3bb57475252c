import { injectLambdaContext } from "@aws-lambda-powertools/logger/middleware";
import middy from "@middy/core";
import { handle, type LambdaEvent } from "hono/aws-lambda";
import { confirmAccounts } from "../../src/actions/sign-in/confirm-accounts.ts";
import { readDeployment } from "../../src/adapters/deployment-file.ts";
import { identityProvider } from "../../src/adapters/identity-provider.ts";
import { logger } from "../../src/adapters/logger.ts";
import { secretReader } from "../../src/adapters/secrets.ts";
import { openTable } from "../../src/adapters/table/table.ts";
import { secretNames } from "../../src/core/config/secret-names.ts";
import { cognitoAsOidc } from "../../src/core/config/sign-in.ts";
import { authApp } from "./app.ts";
import { CALLBACK_PATH, type CONFIRM_ACCOUNTS, Env } from "./contract.ts";

const env = Env.parse(process.env);
const readSecret = secretReader();
const ports = {
  deployment: readDeployment(env.DEPLOYMENT_FILE),
  table: openTable(env.TABLE_NAME),
  installation: env.SECRET_PREFIX,
  now: Date.now,
};
const { COGNITO_ISSUER: issuer, COGNITO_CLIENT_ID: clientId } = env;
const oidc = issuer && clientId ? cognitoAsOidc(issuer, clientId) : ports.deployment.signIn?.oidc;
const clientSecret = (): Promise<string> => readSecret(secretNames.oidcClientSecret(env.SECRET_PREFIX));

const serve = handle(authApp(ports, { url: env.PUBLIC_URL, oidc, clientSecret }));
const provider = oidc && {
  ...identityProvider(oidc, `${env.PUBLIC_URL}${CALLBACK_PATH}`, clientSecret),
  groupsClaim: oidc.groupsClaim,
};

export const handler = middy<LambdaEvent | typeof CONFIRM_ACCOUNTS>()
  .use(injectLambdaContext(logger))
  .handler(async (event) => ("task" in event ? provider && confirmAccounts(ports, provider) : serve(event)));
