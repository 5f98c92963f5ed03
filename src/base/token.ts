import { jwtDecode, type JwtPayload } from "jwt-decode";
import { Problem } from "./problem";
import { sha256 } from "./sha256";

/** A self-hosted sless may take a token that is no JWT; such a token has no claims. */
function claimsOf(token: string): JwtPayload {
  try {
    return jwtDecode(token) ?? {};
  } catch {
    return {};
  }
}

export function subjectHash(token: string): string | undefined {
  const { sub } = claimsOf(token);
  return sub ? sha256(String(sub)) : undefined;
}

export function expiryOf(token: string): Date | undefined {
  const { exp } = claimsOf(token);
  return typeof exp === "number" ? new Date(exp * 1000) : undefined;
}

/** Undefined if either token does not say whose it is. */
export function isSameAccount(one = "", other = ""): boolean | undefined {
  const [a, b] = [claimsOf(one), claimsOf(other)];
  return a.sub && b.sub ? a.sub === b.sub && a.iss === b.iss : (one !== "" && one === other) || undefined;
}

export function hasExpired(token: string): boolean {
  return (expiryOf(token)?.getTime() ?? Infinity) <= Date.now();
}

/** Returns a token that can be sent, or says why not. `where` names the settings that hold it. */
export function usableToken(token: string | undefined, where: string): string {
  if (!token) throw new Problem("no token is set.", { next: `Set ${where}.` });
  if (!/^[\x21-\x7e]+$/.test(token)) {
    throw new Problem("the token has a space, a line break or a non-ASCII character in it.", {
      next: `Copy it again, as one line, into ${where}.`,
    });
  }
  if (hasExpired(token)) {
    throw new Problem(`the token expired at ${expiryOf(token)!.toISOString()}.`, {
      next: `Make a new one in the Nubes console, and set ${where}.`,
    });
  }
  return token;
}
