// A destroy does not run the program. What must be done during one is a resource, whose deletion does it.
import * as pulumi from "@pulumi/pulumi";
import type { ActionInputs } from "../../providers/kubernetes/actions";
import { FORWARDER } from "./guard";
import type { Part } from "./part";
import { isMocked } from "./provider";

/** It makes no object. providers/kubernetes/actions.ts has what each one does. */
class ClusterAction extends pulumi.CustomResource {
  constructor(name: string, inputs: pulumi.Inputs, opts: pulumi.CustomResourceOptions) {
    const options = { ...opts, additionalSecretOutputs: ["target"] };
    super("pulumi-nodejs:dynamic/sless:ClusterAction", name, { ...inputs, __provider: FORWARDER }, options);
  }
}

/** It acts in the part's cluster, and does nothing where the provider only renders YAML. */
export function createAction(
  parent: Part,
  name: string,
  inputs: pulumi.Inputs & Pick<ActionInputs, "action">,
  dependsOn: pulumi.CustomResourceOptions["dependsOn"],
): pulumi.Resource | undefined {
  if (isMocked()) return undefined;
  const target = parent.installation
    .inspect(parent, ({ server }, { kubeconfig, context, cluster }) =>
      Promise.resolve({ server, kubeconfig, context, cluster }),
    )
    .then((found) => found && pulumi.secret(found));
  return new ClusterAction(name, { ...inputs, target }, { parent, dependsOn });
}
