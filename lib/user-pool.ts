import { Aws, Duration, Fn, RemovalPolicy } from "aws-cdk-lib";
import {
  AccountRecovery,
  CfnManagedLoginBranding,
  CfnUserPoolClient,
  CfnUserPoolGroup,
  FeaturePlan,
  ManagedLoginVersion,
  Mfa,
  UserPool as Pool,
} from "aws-cdk-lib/aws-cognito";
import { Construct } from "constructs";
import { groupsNamedIn } from "../src/core/access/person.ts";
import { digest } from "../src/core/digest.ts";
import { accept } from "./accept.ts";
import type { Foundation } from "./foundation.ts";

/** For those who have no identity provider. Only the account's administrators can add people to it. */
export class UserPool extends Construct {
  readonly id: string;
  readonly arn: string;
  readonly issuer: string;
  readonly clientId: string;

  constructor(scope: Construct, id: string, { names, deployment }: Foundation, callbackUrl: string) {
    super(scope, id);
    const pool = new Pool(this, "Pool", {
      userPoolName: names.prefix,
      featurePlan: FeaturePlan.ESSENTIALS,
      selfSignUpEnabled: false,
      signInAliases: { email: true },
      signInCaseSensitive: false,
      // Access rules and the audit log name people by it.
      standardAttributes: { email: { required: true, mutable: false } },
      mfa: Mfa.REQUIRED,
      mfaSecondFactor: { otp: true, sms: false },
      accountRecovery: AccountRecovery.EMAIL_ONLY,
      passwordPolicy: {
        minLength: 12,
        requireLowercase: true,
        requireUppercase: true,
        requireDigits: true,
        requireSymbols: true,
        tempPasswordValidity: Duration.days(7),
      },
      removalPolicy: RemovalPolicy.RETAIN_ON_UPDATE_OR_DELETE,
    });
    accept(pool, { COG8: "Threat protection is billed for each user. Everyone needs a second factor instead." });

    // A domain's name is shared with all accounts in the region. The stack's id ends in a UUID.
    const unique = Fn.select(4, Fn.split("-", Fn.select(2, Fn.split("/", Aws.STACK_ID))));
    pool.addDomain("Domain", {
      cognitoDomain: { domainPrefix: `${names.prefix}-${unique}` },
      managedLoginVersion: ManagedLoginVersion.NEWER_MANAGED_LOGIN,
    });

    const { userPoolId } = pool;
    // It has no secret. PKCE and the one callback protect the code.
    const client = new CfnUserPoolClient(this, "Client", {
      userPoolId,
      supportedIdentityProviders: ["COGNITO"],
      allowedOAuthFlowsUserPoolClient: true,
      allowedOAuthFlows: ["code"],
      allowedOAuthScopes: ["openid", "email"],
      callbackUrLs: [callbackUrl],
      // In days: as long as a token can last. Tostada uses it only to ask whether the account is still open.
      refreshTokenValidity: 366,
      preventUserExistenceErrors: "ENABLED",
    });
    new CfnManagedLoginBranding(this, "Pages", { userPoolId, clientId: client.ref, useCognitoProvidedValues: true });
    for (const groupName of groupsNamedIn(deployment.access))
      new CfnUserPoolGroup(this, `Group-${digest(groupName).slice(0, 8)}`, { userPoolId, groupName });

    this.id = userPoolId;
    this.arn = pool.userPoolArn;
    this.issuer = pool.userPoolProviderUrl;
    this.clientId = client.ref;
  }
}
