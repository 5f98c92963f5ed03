name: sless-platform
description: Installs the sless platform on the current Kubernetes cluster. The guide is docs/platform.md.
runtime: nodejs
main: examples/platform

# Required keys default to "" too, so that the program can report all that is missing or contradictory at once.
# Pulumi refuses `secret: true` on a key with a default.
config:
  host:
    type: string
    default: ""
    description: Required. The public DNS name of the API and of every function.
  database:
    type: string
    default: ""
    description: Required, or databaseFrom. The operator's PostgreSQL connection string. Set it with --secret.
  databaseFrom:
    type: string
    default: ""
    description: SECRET/KEY, of a Secret in sless that holds the connection string.

  registryHost:
    type: string
    default: ""
    description: Required. Where built functions are pushed, such as registry.example.com/team or a Docker Hub account.
  registryUsername:
    type: string
    default: ""
    description: Required, or registryExistingSecret. A login that may push there.
  registryPassword:
    type: string
    default: ""
    description: Required, or registryExistingSecret. That login's password. Set it with --secret.
  registryExistingSecret:
    type: boolean
    default: false
    description: You keep the Secret sless-registry-auth in sless yourself.

  storageEndpoint:
    type: string
    default: ""
    description: Required, or storageRegion for AWS. The S3 service, as a host or an https:// URL.
  storageRegion:
    type: string
    default: ""
    description: The bucket's region.
  storageBucket:
    type: string
    default: ""
    description: Required. The bucket for the functions' code.
  storageCreate:
    type: boolean
    default: false
    description: Make the bucket, private.
  storageAccessKey:
    type: string
    default: ""
    description: Required, or storageAccessKeyFrom. The operator's S3 access key. Set it with --secret.
  storageAccessKeyFrom:
    type: string
    default: ""
    description: SECRET/KEY, of a Secret in sless that holds the access key.
  storageSecretKey:
    type: string
    default: ""
    description: Required, or storageSecretKeyFrom. The operator's S3 secret key. Set it with --secret.
  storageSecretKeyFrom:
    type: string
    default: ""
    description: SECRET/KEY, of a Secret in sless that holds the secret key.

  routingTlsSecret:
    type: string
    default: ""
    description: The Secret in sless with the certificate. This, an issuer, external TLS or a gateway is required.
  routingIssuer:
    type: string
    default: ""
    description: A cert-manager Issuer in sless.
  routingClusterIssuer:
    type: string
    default: ""
    description: A cert-manager ClusterIssuer.
  routingExternalTls:
    type: boolean
    default: false
    description: A load balancer, or the controller's default certificate, provides TLS.
  routingIngressClass:
    type: string
    default: ""
    description: The Ingress class, if not nginx.
  routingGateway:
    type: string
    default: ""
    description: NAMESPACE/NAME or NAMESPACE/NAME/LISTENER, of a Gateway to route through in place of an Ingress.
  routingApiAllow:
    type: array
    items: { type: string }
    default: []
    description: The only networks that may call /v1, such as 10.0.0.0/8. It needs an Ingress.
  routingApiHost:
    type: string
    default: ""
    description: Serves /v1 on this host, and only /fn on the public one.
  routingTimeoutSec:
    type: integer
    default: 0
    description: The route's timeout. 0 derives it from maxFunctionTimeoutSec.
  routingConsoleAnnotations:
    type: array
    items: { type: string }
    default: []
    description: Annotations for the console's route, each as KEY=value, such as those that put a login before it.
  routingConsoleGuardedElsewhere:
    type: boolean
    default: false
    description: Says that something else puts a login before the console, as it must with a Gateway, which ignores those annotations.
  maxFunctionTimeoutSec:
    type: integer
    default: 900
    description: The longest timeout that any function will have.
  maxUploadMb:
    type: integer
    default: 32
    description: The largest archive of code.

  operatorImage:
    type: string
    default: ""
    description: The operator's image with a fixed tag or a digest, if not naeel/sless-operator:v0.1.51.
  operatorAllowUnsupportedImage:
    type: boolean
    default: false
    description: Only warn about latest and about versions before v0.1.51.
  operatorAllowDowngrade:
    type: boolean
    default: false
    description: Put an earlier version in place of the one that runs, though that has migrated its database.
  operatorMetrics:
    type: boolean
    default: false
    description: Make the Service sless-operator-metrics.
  operatorServiceMonitor:
    type: boolean
    default: false
    description: Make that Service, and a ServiceMonitor for the Prometheus Operator.
  operatorServiceMonitorLabels:
    type: array
    items: { type: string }
    default: []
    description: Labels for the ServiceMonitor, each as KEY=value.
  operatorApiPort:
    type: integer
    default: 0
    description: The port of the operator's API. 0 is 9090, or with adopt the one in use.
  operatorMetricsPort:
    type: integer
    default: 0
    description: Where the image serves metrics. 0 is 8080, or with adopt the one in use.
  operatorHealthPort:
    type: integer
    default: 0
    description: Where the image serves /healthz and /readyz. 0 is 8081, or with adopt the one in use.
  operatorVariableNames:
    type: array
    items: { type: string }
    default: []
    description: Entries such as database=DATABASE_URL, where the image reads other variables than docs/reference/platform.md lists.
  operatorEnv:
    type: array
    items: { type: string }
    default: []
    description: More variables for the operator, each as NAME=value. The values go into its Secret.
  operatorRolloutTimeoutSec:
    type: integer
    default: 600
    description: How long a new operator pod may take to become ready.
  operatorDrainSec:
    type: integer
    default: 0
    description: How long the old pod runs on after an upgrade, so that calls can finish. For that long there are two operators.
  operatorNodeSelector:
    type: array
    items: { type: string }
    default: []
    description: The labels of the nodes that the operator may run on, each as KEY=value.
  operatorTolerations:
    type: array
    items: { type: string }
    default: []
    description: The taints that it tolerates, each as KEY or KEY=value, with or without :NoSchedule or another effect.
  operatorPriorityClassName:
    type: string
    default: ""
    description: The operator's PriorityClass, which must exist.
  operatorPodAnnotations:
    type: array
    items: { type: string }
    default: []
    description: Annotations for its pod, each as KEY=value, such as prometheus.io/scrape=true.

  console:
    type: boolean
    default: false
    description: Install the console, which shows every function's source and is not known to have a login.
  consoleImage:
    type: string
    default: ""
    description: The console's image, if not naeel/sless-funcs-service:v0.2.2 on the registry's server.
  consoleToken:
    type: string
    default: ""
    description: Required with the console, or consoleTokenFrom. What it calls the operator's API with. Set it with --secret.
  consoleTokenFrom:
    type: string
    default: ""
    description: SECRET/KEY, of a Secret in sless that holds that token.
  consolePort:
    type: integer
    default: 0
    description: Where the console's image listens. 0 is 8080, or with adopt the one in use.
  consoleVariableNames:
    type: array
    items: { type: string }
    default: []
    description: Entries such as token=API_TOKEN, where the image reads other variables than docs/reference/platform.md lists.

  tenants:
    type: array
    items: { type: string }
    default: []
    description: The tenants' namespaces.
  tenantSubjects:
    type: array
    items: { type: string }
    default: []
    description: More tenants, each as the sub of its token, from which its namespace is derived.
  quotaFunctions:
    type: integer
    default: 0
    description: The most functions that each tenant may have. 0 is no limit.
  quotaServices:
    type: integer
    default: 0
    description: The most services that each tenant may have. 0 is no limit.
  quotaTriggers:
    type: integer
    default: 0
    description: The most triggers that each tenant may have. 0 is no limit.
  quotaPods:
    type: integer
    default: 0
    description: The most pods that each tenant may have. 0 is no limit.
  quotaMemoryMb:
    type: integer
    default: 0
    description: The most memory, in MiB, that each tenant may have. 0 is no limit.
  quotaCpu:
    type: string
    default: ""
    description: The most CPU that each tenant may have, in cores, such as 2.5.
  tenantQuotas:
    type: array
    items: { type: string }
    default: []
    description: One tenant's own limits, each as TENANT.LIMIT=NUMBER, such as shop.pods=40.
  isolation:
    type: string
    default: ""
    description: The pod security level of the tenants' namespaces, or off for neither that nor network policies. By default baseline, or with adopt, as it is.
  isolationAdmit:
    type: array
    items: { type: string }
    default: []
    description: Namespaces and networks that may reach every tenant's functions too.
  runtimes:
    type: array
    items: { type: string }
    default: []
    description: The only runtimes that the CRDs accept, such as nodejs20. With none listed, they accept any.
  adopt:
    type: boolean
    default: false
    description: Take over the installation that the cluster has. Once used, it must stay on.
  installCrds:
    type: boolean
    default: true
    description: Turn off if the cluster has upstream's own CRDs.
  createNamespace:
    type: boolean
    default: true
    description: Turn off if the namespace sless already exists.
  destroyWithFunctions:
    type: boolean
    default: false
    description: Let a destroy take the tenants offline.
  onDelete:
    type: string
    default: retain
    description: What destroy does with the CRDs, the tenants' namespaces and a bucket made here, retain or delete.
