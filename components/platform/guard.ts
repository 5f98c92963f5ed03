// A destroy does not run the program. What must be looked at during one is a resource, whose deletion does the looking.
import * as pulumi from "@pulumi/pulumi";
import type { GuardInputs } from "../../providers/kubernetes/guard";

export const FORWARDER = 'exports.handler = () => require("pulumi-sless/platform/provider");';

/** It makes nothing, and only ever reads the cluster. */
export class DeleteGuard extends pulumi.CustomResource {
  constructor(name: string, inputs: GuardInputs, opts: pulumi.CustomResourceOptions) {
    const kubeconfig = inputs.kubeconfig && pulumi.secret(inputs.kubeconfig);
    super(
      "pulumi-nodejs:dynamic/sless:DeleteGuard",
      name,
      { ...inputs, kubeconfig, __provider: FORWARDER },
      { ...opts, additionalSecretOutputs: ["kubeconfig"], replaceOnChanges: ["server"] },
    );
  }
}
