// Runs in the program: what is different in the stack of `pulumi-sless dev` or of a test environment.
import { resolve } from "node:path";
import * as pulumi from "@pulumi/pulumi";
import { FILLED, type FillRequest } from "../../src/base/fill";
import { send } from "../../src/base/http/send";
import { resolveSettings, type Settings } from "../../src/base/settings";

/** A copy takes as long as it takes. The command that makes it reports its progress, and its end ends the wait. */
const FILL_MS = 24 * 3600_000;

const settings = (): Settings => resolveSettings({ config: pulumi.runtime.getConfig, env: {} });

export const isThrowaway = (): boolean => settings().throwaway;

/** Whether the stack's databases start from a copy of others. */
export const hasCopiedData = (): boolean => settings().fillUrl !== undefined;

/** Ends once the command that runs this deployment has filled the database, or has found that it is filled. */
export async function fill(label: string, request: FillRequest): Promise<void> {
  const body: FillRequest = { ...request, mask: request.mask && resolve(request.mask) };
  const { text } = await send({ method: "POST", url: settings().fillUrl!, body, timeoutMs: FILL_MS });
  if (text !== FILLED) throw new pulumi.RunError(`${label} did not get its data: ${text}`);
}
