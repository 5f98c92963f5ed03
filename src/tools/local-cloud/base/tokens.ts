import { createHmac, randomBytes } from "node:crypto";
import { jwtDecode } from "jwt-decode";

/** The same in every local cloud, so that a stack finds its namespace and account again after a restart. */
export const DEFAULT_SUBJECT = "local-user";

const TOKEN_LIFETIME_MS = 30 * 24 * 3600_000;

export interface TokenOptions {
  /** The account. */
  sub?: string;
  /** A date, or milliseconds since the epoch. */
  expiresAt?: Date | number;
}

const encode = (value: object): string => Buffer.from(JSON.stringify(value)).toString("base64url");

/** JWTs that only this cloud accepts. One token serves both APIs. */
export class Tokens {
  private readonly key = randomBytes(32);

  issue({ sub = DEFAULT_SUBJECT, expiresAt = Date.now() + TOKEN_LIFETIME_MS }: TokenOptions = {}): string {
    const claims = { sub, exp: Math.floor(Number(expiresAt) / 1000), jti: randomBytes(6).toString("hex") };
    return this.signed(`${encode({ alg: "HS256", typ: "JWT" })}.${encode(claims)}`);
  }

  /** The account of an `Authorization` header; undefined if its token is missing, forged or expired. */
  subjectOf(authorization: string | null | undefined): string | undefined {
    const [, token, payload] = /^Bearer (([\w-]+\.[\w-]+)\.[\w-]+)$/i.exec(authorization ?? "") ?? [];
    if (!payload || token !== this.signed(payload)) return undefined;
    const { sub, exp } = jwtDecode<{ sub: string; exp: number }>(token);
    return exp * 1000 > Date.now() ? sub : undefined;
  }

  private signed(payload: string): string {
    return `${payload}.${createHmac("sha256", this.key).update(payload).digest("base64url")}`;
  }
}
