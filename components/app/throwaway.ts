import * as pulumi from "@pulumi/pulumi";
import { resolveSettings } from "../../src/base/settings";

/** Whether the stack is that of `pulumi-sless dev` or of a test environment. */
export function isThrowaway(): boolean {
  return resolveSettings({ config: pulumi.runtime.getConfig, env: {} }).throwaway;
}
