// All functions share one origin, so only its Path keeps a cookie from being sent to every tenant's functions.

/** A browser takes a `__Host-` cookie only for the whole host, so it travels under another name. */
const HOST_PREFIX = /^(\s*)__Host-/;
export const MOVED_HOST_PREFIX = "__Secure-sless-host-";

/** Whether a path, with or without a query, is that folder or below it. */
export function isWithin(folder: string, path: string): boolean {
  return path.startsWith(folder) && (folder.endsWith("/") || "/?#".includes(path.charAt(folder.length)));
}

/** `target` is what the app was asked for, from which a cookie with no Path gets its own. */
export function confineCookie(cookie: string, prefix: string, target: string): string {
  const [pair = "", ...attributes] = cookie.split(";");
  const given = attributeOf(attributes, "path");
  const path = given?.startsWith("/") ? given : target.replace(/\?.*/, "").replace(/\/[^/]*$/, "");
  const confined = isWithin(prefix, path) ? path : prefix + (path === "/" ? "" : path);
  const others = attributes.filter((attribute) => attribute.trim() && attributeOf([attribute], "path") === undefined);
  return [
    pair.replace(HOST_PREFIX, `$1${MOVED_HOST_PREFIX}`),
    ...others,
    ` Path=${confined.replaceAll(";", "%3B")}`,
  ].join(";");
}

export function cookiesForApp(header: string): string {
  return header.replaceAll(new RegExp(`(?<=^|;\\s*)${MOVED_HOST_PREFIX}`, "g"), "__Host-");
}

/** The cookies that a client would send next, for the redirects that the wrapper follows by itself. */
export class CookieJar {
  private readonly stored: { pair: string; path: string; isExpired: boolean }[] = [];

  /** `sent` is the Cookie header of the first request. */
  constructor(private readonly sent = "") {}

  store(cookies: string[]): this {
    for (const cookie of cookies) {
      const [pair = "", ...attributes] = cookie.split(";");
      const [maxAge, expires = ""] = ["max-age", "expires"].map((name) => attributeOf(attributes, name));
      const isExpired = maxAge ? Number(maxAge) <= 0 : Date.parse(expires) <= Date.now();
      this.stored.push({ pair: pair.trim(), path: attributeOf(attributes, "path") ?? "/", isExpired });
    }
    return this;
  }

  headerFor(path: string): { cookie?: string } {
    const nameOf = (pair: string): string => pair.split("=")[0]!.trim();
    let pairs = this.sent.split(/;\s*/).filter(Boolean);
    for (const { pair, isExpired } of this.stored.filter((cookie) => isWithin(cookie.path, path))) {
      pairs = [...pairs.filter((other) => nameOf(other) !== nameOf(pair)), ...(isExpired ? [] : [pair])];
    }
    return pairs.length > 0 ? { cookie: pairs.join("; ") } : {};
  }
}

/** As in a browser, the last one counts. */
function attributeOf(attributes: string[], name: string): string | undefined {
  const found = attributes.findLast((attribute) => attribute.split("=")[0]!.trim().toLowerCase() === name);
  return found?.replace(/^[^=]*=?/, "").trim();
}
