import { createHash } from "node:crypto";
import type { CloudContext } from "../core/context";

/** The namespaces that exist. The contract does not confine a token to its own, so neither does this. */
export class Tenants {
  readonly namespaces = new Set(["default"]);
  readonly accounts = new Set<string>();

  constructor(private readonly ctx: CloudContext) {}

  /** The tenant namespace of a token's `sub`. */
  namespaceOf(subject: string, offset = this.ctx.peekDialect("sless", "namespaceOffset")): string {
    const hash = createHash("sha256").update(subject).digest("hex");
    return `sless-${hash.slice(offset, offset + 16)}`;
  }

  has(namespace: string): boolean {
    const isTenant = (offset: number): boolean =>
      [...this.accounts].some((sub) => this.namespaceOf(sub, offset) === namespace);
    return this.namespaces.has(namespace) || this.ctx.dialect("sless", "namespaceOffset", isTenant);
  }
}
