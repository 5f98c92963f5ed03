import type * as pulumi from "@pulumi/pulumi";
import type { Access } from "../../../src/pod/protocol/sql";
import { Resource, type Shape } from "../../core/resource";
import type { SlessArgs } from "../shared/args";
import { loginFields, type LoginInputs } from "./fields";

type Given = Omit<LoginInputs, keyof SlessArgs | "provider" | "role" | "hasOwnRights" | "nubesSite" | "named">;

/** The fields that are not derived. fields.ts says what each is for. */
export type LoginArgs = SlessArgs & { [K in keyof Given]: pulumi.Input<Given[K]> } & {
  named: { instance?: pulumi.Input<string>; owner?: pulumi.Input<string> };
};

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
