import { Problem } from "../problem";

export function isLoopback(url: string): boolean {
  return /^(localhost|127(\.\d+){3}|\[::1\])$/.test(new URL(url).hostname);
}

/** Reads an endpoint as people type it. The text is not quoted back, as it may be a token in the wrong place. */
export function parseEndpoint(text: string, setting: string): URL {
  const url = URL.parse(text.includes("://") ? text : `https://${text}`);
  if (!url || !["http:", "https:"].includes(url.protocol) || url.hostname.split(".").some((part) => part.length > 63)) {
    throw new Problem(`${setting} is not an http or https URL.`);
  }
  if (url.username || url.password) {
    throw new Problem(`${setting} has a user name or password in it.`, { next: "Remove that, and set the token." });
  }
  return url;
}
