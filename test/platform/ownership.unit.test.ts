import { expect, test } from "vitest";
import { describeForeign, deletesOthersWithIt, originOf, outlivesDestroy } from "../../components/platform/ownership";

// Users' clusters hold this name.
const ORIGIN = "pulumi-sless/origin";

const address = (kind: string, name: string) => ({ apiVersion: "v1", kind, name });
const made = "2026-03-01T10:00:00Z";
const writtenBy = (manager: string, time: string) => ({
  creationTimestamp: made,
  managedFields: [
    { manager: "helm", time: made },
    { manager, time },
  ],
});

test.for<[string, object | undefined, string | undefined, object]>([
  ["is about to be made", undefined, undefined, { isOurs: true, mark: "created" }],
  ["is not in the state", { annotations: { [ORIGIN]: "created" } }, undefined, { isOurs: false, mark: "found" }],
  ["is marked as made", { annotations: { [ORIGIN]: "created" } }, "urn", { isOurs: true, mark: "created" }],
  [
    "is marked as found",
    { ...writtenBy("pulumi-sless", made), annotations: { [ORIGIN]: "found" } },
    "urn",
    { isOurs: false, mark: "found" },
  ],
  ["Pulumi wrote as it was made", writtenBy("pulumi-sless", made), "urn", { isOurs: true }],
  ["Pulumi wrote later", writtenBy("pulumi-sless", "2026-03-01T10:00:01Z"), "urn", { isOurs: false }],
  ["kubectl made", writtenBy("kubectl", made), "urn", { isOurs: false }],
  ["shows no writer", {}, "urn", { isOurs: false }],
])("a namespace that %s", ([, metadata, savedAs, origin]) => {
  expect(originOf({ live: metadata && { metadata }, savedAs } as any)).toEqual(origin);
});

test.for([
  ["Namespace", "sless", true, false, "set createNamespace to false"],
  ["Namespace", "shop", true, true, "kubectl label namespace shop"],
  ["CustomResourceDefinition", "functions.sless.kube5s.ru", true, true, "set installCrds to false"],
  ["Secret", "sless-registry-auth", false, false, "set registry.existingSecret"],
  ["Deployment", "sless-operator", false, false, "set adopt to true"],
] as const)(
  "%s %s: what it holds, whether it is kept, and what to do if it is another's",
  ([kind, name, holds, isKept, remedy]) => {
    const object = address(kind, name);
    expect([deletesOthersWithIt(object), outlivesDestroy(object)]).toEqual([holds, isKept]);
    expect(describeForeign([object], "there", "urn")).toMatch(RegExp(`- ${kind} ${name}\\n.*${remedy}`));
  },
);

test("a stack that may have written over an installation is told how to forget it, in a safe command", () => {
  const [tenant, operator] = [address("Namespace", "shop"), address("Deployment", "sless-operator")];
  expect(describeForeign([tenant], "there", "urn")).not.toContain("state delete");
  expect(describeForeign([tenant, operator], "there", "it's")).toContain("state delete 'it'\\''s' --target-dependents");
});
