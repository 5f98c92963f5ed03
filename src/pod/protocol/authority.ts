import { createHash } from "node:crypto";

/** The file in a pod that holds an authority. Its name follows from its text, so that processes can share it. */
export function authorityFile(pem: string): string {
  return `/tmp/pulumi-sless-ca-${createHash("sha256").update(pem).digest("hex").slice(0, 16)}.pem`;
}
