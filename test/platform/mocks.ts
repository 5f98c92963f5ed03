import * as pulumi from "@pulumi/pulumi";
import { Platform } from "../../components/platform";
import { minimal } from "./support";

/** Runs a program on Pulumi's mocks, and returns a way to find the inputs of what it declared, by kind. */
export async function declare(program: () => unknown) {
  const declared: { type: string; inputs: any; provider?: string; opts?: any }[] = [];
  const options = new Map<string, object>();
  await pulumi.runtime.setMocks({
    call: () => ({}),
    newResource({ type, name, inputs, provider }) {
      declared.push({ type, inputs, provider, opts: options.get(`${type} ${name}`) });
      return { id: name, state: { ...inputs, metadata: { name: `${name}-1234`, ...inputs.metadata } } };
    },
  });
  await pulumi.runtime.runInPulumiStack(async () => {
    pulumi.runtime.registerStackTransformation(({ type, name, opts }) => void options.set(`${type} ${name}`, opts));
    program();
  });
  await pulumi.runtime.disconnect();

  const resources = (kind: string) =>
    declared.filter(({ type }) => !type.startsWith("sless:") && type.endsWith(`:${kind}`));
  return { resources, all: (kind: string) => resources(kind).map(({ inputs }) => inputs) };
}

export const install = (args: object = {}) => declare(() => new Platform("sless", { ...minimal, ...args }));
