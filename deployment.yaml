# yaml-language-server: $schema=schemas/deployment.schema.json
# What this installation of Tostada may do. Edit it, then run `npx cdk deploy`.
# docs/reference/deployment.md explains every key.

repositories:
  - name: infra
    host: github
    url: https://github.com/example/infra
    branch: main
    apply: never # plans only, and no apply role is made; later manual, reviewed or auto
    managedState: false # true: a layer with no backend starts with an empty state in Tostada's bucket
    drift:
      every: 1d
    layers: # a layer that gets no profile does not run
      - match: staging/**
        profile: staging
        # apply: manual # first see "Before you turn applies on" in docs/security.md
      - match: prod/**
        profile: prod
    # promotion: # prod/app applies a change once staging/app has; see docs/promotion.md
    #   - stages: [staging/**, { match: prod/**, soak: 1h }]

access: # what no rule grants is denied
  - who: [host:write] # those who can push to the repository
    rights: [view, plan, create]
  # - who: [team:example/platform]
  #   rights: [approve]
  # - who: [group:platform] # of those who sign in
  #   rights: [view, plan, create, approve, administer]

# signIn: # for the console and `tostada login`; see docs/sign-in.md
#   cognito: {} # or oidc: { issuer: https://id.example.com, clientId: tostada }

profiles:
  staging:
    plan:
      policies: [ReadOnlyAccess] # anyone who may plan gets these rights
    # accounts: # apply in another account: broad rights in this one could change Tostada; see docs/profiles.md
    #   default:
    #     plan: arn:aws:iam::222222222222:role/tostada-plan
    #     apply: arn:aws:iam::222222222222:role/tostada-apply
  prod:
    timeout: 2h
    plan:
      policies: [ReadOnlyAccess]
    # apply:
    #   policies: [AmazonRoute53FullAccess] # in this account, only the services that the layers manage
    #   secrets:
    #     CLOUDFLARE_API_TOKEN: prod/cloudflare_token

# docs/slack.md has routes to several channels, threads, and buttons that approve.
slack:
  events: [drifted, recovered, failed, applied, needs-approval, blocked, state-at-risk, stale-lock]
