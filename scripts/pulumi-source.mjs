// Pulumi's programs as Go builds them here, for a machine that has no Pulumi.

export const PULUMI = "3.248.0";
// A language host from inside the SDK's module. It only starts the SDK's own runner, so its age matters little.
export const LANGUAGE_HOST = "3.68.0";
export const KUBERNETES_PLUGIN = "4.25.0";

/** As Pulumi's CLI has them. */
const shared = ["google.golang.org/grpc@v1.81.1", "golang.org/x/net@v0.56.0", "google.golang.org/protobuf@v1.36.11"];

/** @type {(folder: string, files: string) => Record<string, null>} */
const without = (folder, files) => Object.fromEntries(files.split(" ").map((file) => [`${folder}/${file}.go`, null]));

const withoutWordLists = { "frequency/frequency.go": [/^func init\(\).*?^}/ms] };

/**
 * Without the SDKs of AWS, Google, Azure and Vault, which are a third of its code: so without their state backends,
 * their secrets providers and `pulumi logs`. Also without `pulumi api`, whose parser is slow to compile, and without the
 * word lists by which `config set` tells a word from a password, which take over half of each start to load. So it asks
 * for --secret or --plaintext a little more often. The engine is untouched.
 * @type {import("./go-build.mjs").GoProgram}
 */
export const cli = {
  module: "github.com/pulumi/pulumi/pkg/v3",
  version: `v${PULUMI}`,
  path: "cmd/pulumi",
  cuts: {
    "backend/diy/backend.go": [
      /^.*\/(azureblob|gcsblob|s3blob|authhelpers)".*\n/gm,
      /^\tif p.Scheme == gcsblob.*?^\t}/ms,
    ],
    "backend/diy/bucket.go": [
      /^\t(awss3 .*|"net\/url")\n/gm,
      /^\t\tvar input \*awss3.*?^\t\t}/ms,
      /^func fixupS3CopySource.*?^}/ms,
    ],
    "secrets/cloud/manager.go": [
      /^.*(gocloud.dev\/secrets\/|cloudkms\/v1"|authhelpers").*\n/gm,
      /^\tcase gcpkms.Scheme:.*?(?=^\tdefault:)/ms,
    ],
    "operations/resources.go": [/^\tcase "cloud":.*?(?=^\tdefault:)/ms],
    ...without("operations", "operations_aws operations_cloud_aws operations_gcp"),
    "cmd/pulumi/pulumi.go": [/^.*(cmd\/pulumi\/cloud"|cloud.NewAPICmd).*\n/gm],
    "cmd/pulumi/cloud/envelope.go": [/^.*ParamSpec.*\n/gm],
    ...without("cmd/pulumi/cloud", "api describe describe_markdown encoding fields format list output paginate"),
    ...without("cmd/pulumi/cloud", "pathmatch schema spec spec_fetch"),
  },
  libraryCuts: {
    "github.com/nbutton23/zxcvbn-go": withoutWordLists,
    "github.com/ccojocar/zxcvbn-go": withoutWordLists,
  },
};

/** @type {import("./go-build.mjs").GoProgram} */
export const languageHost = {
  module: "github.com/pulumi/pulumi/sdk/v3",
  version: `v${LANGUAGE_HOST}`,
  path: "nodejs/cmd/pulumi-language-nodejs",
  shared,
};

/**
 * Without its components for YAML, Helm and Kustomize, which bring in its whole Go SDK.
 * @type {import("./go-build.mjs").GoProgram}
 */
export const kubernetesPlugin = {
  module: "github.com/pulumi/pulumi-kubernetes/provider/v4",
  version: "v4.0.0-20260115033456-f47bc2d6f199",
  path: "pkg/provider",
  main: `package main

import "github.com/pulumi/pulumi-kubernetes/provider/v4/pkg/provider"

func main() { provider.Serve("kubernetes", "${KUBERNETES_PLUGIN}", []byte("{}"), nil) }
`,
  cuts: { "pkg/provider/provider_construct.go": [/^.*provider(helmv4|kustomizev2|yamlv2).*\n/gm] },
  shared,
};
