import type * as pulumi from "@pulumi/pulumi";
import { Declared } from "../core/declared";
import { Resource, type Shape } from "../core/resource";
import type { SlessArgs } from "./args";

export interface FunctionArgs extends SlessArgs {
  /** The folder with the code, relative to the program's folder. */
  sourceDir: pulumi.Input<string>;
  /**
   * "nodejs20", "python3.11" or "go1.21".
   * @default by the handler's file: handler.js, handler.ts, handler.py or handler.go
   */
  runtime?: pulumi.Input<string>;
  /** Lets through a runtime that this package does not know yet. */
  allowUnknownRuntime?: pulumi.Input<boolean>;
  /**
   * As `module.function`.
   * @default "handler.handle"
   */
  entrypoint?: pulumi.Input<string>;
  /**
   * From 1 to 4096.
   * @default 128
   */
  memoryMb?: pulumi.Input<number>;
  /**
   * From 1 to 900.
   * @default 30
   */
  timeoutSec?: pulumi.Input<number>;
  /** A change restarts the pods, and uploads nothing. */
  env?: pulumi.Input<Record<string, pulumi.Input<string>>>;
  /** gitignore patterns, applied after the defaults and the folder's `.slessignore`. */
  exclude?: pulumi.Input<pulumi.Input<string>[]>;
  /** @internal */
  sourceKind?: "migrations";
}

/** @internal */
export const workloadShape: Omit<Shape, "type"> = {
  outputs: ["runtime", "entrypoint", "codeHash", "imageRef", "phase", "revision"],
  secrets: ["env"],
};

/** What functions and services have in common. */
export abstract class Workload extends Resource {
  declare readonly runtime: pulumi.Output<string>;
  declare readonly entrypoint: pulumi.Output<string>;
  /** SHA-256 over the paths, contents and executable bits of the code that was last built. */
  declare readonly codeHash: pulumi.Output<string>;
  /** Opaque: it does not identify a version of the code. */
  declare readonly imageRef: pulumi.Output<string | undefined>;
  declare readonly phase: pulumi.Output<string>;
  /** @internal Changes whenever the pods do. */
  declare readonly revision: pulumi.Output<string>;
}

/** @internal */
export const declaredFunctions = new Declared<Function>();

/** Code that the platform builds and runs. A `Trigger` gives it a URL or a schedule, and a `Job` runs it once. */
export class Function extends Workload {
  constructor(name: string, args: FunctionArgs, opts?: pulumi.CustomResourceOptions) {
    super({ ...workloadShape, type: "sless.Function" }, name, args, opts);
    declaredFunctions.add(this, args?.name, [args?.endpoint, args?.namespace]);
  }
}
