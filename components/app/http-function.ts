import * as pulumi from "@pulumi/pulumi";
import { after } from "../../providers/core/engine";
import type { Linkable, LinkContext, LinkVariables } from "../../providers/core/linkable";
import type * as sless from "../../providers/sless";
import { typeTest } from "../../providers/core/type-test";
import { Component } from "./component";
import { createLinkedFunction, FUNCTION_ARGUMENTS, type LinkedFunctionArgs } from "./linked-function";

/** The arguments of an {@link HttpFunction}. */
export interface HttpFunctionArgs
  extends LinkedFunctionArgs, Pick<sless.FunctionArgs, "command">, Pick<sless.TriggerArgs, "probe"> {
  /**
   * With `linked`, a call gets 401 unless it has the header `Authorization: Bearer <token>`. A function that links this
   * one has the token in `KEY_TOKEN`. Not with `wrapper: false`, nor on the runtime `go1.21`.
   * @default "public"
   */
  access?: "public" | "linked";
}

/**
 * A function with a URL, which by default anyone may call. `up` ends when the URL answers, and `destroy` when it answers 404.
 *
 * @example
 * ```ts
 * const db = new Database("shop");
 * export const url = new HttpFunction("api", { sourceDir: "./api", link: { db } }).url;
 * ```
 */
export class HttpFunction extends Component implements Linkable {
  /** Whether the value is of this class, as a policy asks. Its type token is `sless:index:HttpFunction`. */
  static override readonly isInstance = typeTest<HttpFunction>("sless:index:HttpFunction");

  /** The function, for a `Job` or a further `Trigger`. */
  readonly function: sless.Function;
  /** The trigger that publishes it. */
  readonly trigger: sless.Trigger;
  /** The URL, with no slash at its end. */
  readonly url: pulumi.Output<string>;
  /**
   * With `access: "linked"`, what a caller must send. Secret, and the same from one `up` to the next. It lasts until
   * the function is replaced or made public.
   */
  readonly token?: pulumi.Output<string>;

  constructor(name: string, given: HttpFunctionArgs, opts?: pulumi.ComponentResourceOptions) {
    super("HttpFunction", name, given, { ...FUNCTION_ARGUMENTS, command: true, probe: true, access: true }, opts);
    const { probe, access, ...args } = given;
    const isPrivate = this.readWord("access", access, ["public", "linked"]) === "linked" || undefined;
    const { fn, trigger } = createLinkedFunction(this, name, { ...args, isPrivate }, { type: "http", probe });
    this.function = fn;
    this.trigger = trigger;
    this.url = trigger.url;
    this.token = fn.privateToken && pulumi.secret(after(trigger, fn.privateToken));
    this.registerOutputs({ url: this.url });
  }

  /** Links as `KEY_URL`, and with `access: "linked"` also `KEY_TOKEN`. */
  linkVariables({ prefix }: LinkContext): LinkVariables {
    return { [`${prefix}_URL`]: this.url, ...(this.token && { [`${prefix}_TOKEN`]: this.token }) };
  }
}
