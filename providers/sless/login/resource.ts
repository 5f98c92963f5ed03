import type * as pulumi from "@pulumi/pulumi";
import type { ProviderSettings } from "../../../src/base/settings";
import type { Access } from "../../../src/pod/protocol/sql";
import { Resource, type Shape } from "../../core/resource";
import type { SlessArgs } from "../shared/args";
import { loginFields, type SavedVersion } from "./fields";

type Text = pulumi.Input<string>;

/** fields.ts says what each is for. */
export interface LoginArgs extends SlessArgs {
  access: pulumi.Input<Access>;
  versions?: pulumi.Input<SavedVersion[] | undefined>;
  runner: Text;
  isPrevious?: true;
  ca?: pulumi.Input<string | undefined>;
  instanceId: Text;
  database: Text;
  generation: Text;
  host: Text;
  port: pulumi.Input<number>;
  owner: Text;
  ownerPassword: Text;
  nubesEndpoint?: Text;
  nubesProvider?: pulumi.Input<ProviderSettings>;
  isRemote?: true;
  named: { instance?: Text; owner?: Text };
}

const shape: Shape<LoginArgs, typeof loginFields> = {
  type: "sless.Login",
  fields: loginFields,
  outputs: { password: "secret", role: "plain" },
  lasting: { password: [] },
};

/** One version of a `DatabaseLogin`: a PostgreSQL user that Nubes does not know of. It is not exported. */
export class Login extends Resource {
  declare readonly access: pulumi.Output<Access>;
  declare readonly role: pulumi.Output<string>;
  declare readonly password: pulumi.Output<string>;

  constructor(name: string, args: LoginArgs, opts?: pulumi.CustomResourceOptions) {
    super(shape, name, args, opts);
  }
}
