import { parseEndpoint } from "../../base/http/url";
import { Problem } from "../../base/problem";
import type { SlessSettings } from "../../base/settings";
import { usableToken } from "../../base/token";
import { derivedNamespace } from "./assumptions";

export function slessToken(settings: SlessSettings): string {
  if (settings.provider) {
    return usableToken(settings.token, `sless.token or nubes.token of the Provider "${settings.provider}"`);
  }
  return usableToken(settings.token, "SLESS_TOKEN or NUBES_TOKEN (or `pulumi config set --secret sless:token`)");
}

/** The base URL, with no trailing slash and without the API's own `/v1`. */
export function slessEndpoint(settings: SlessSettings): string {
  if (!settings.endpoint) {
    throw new Problem("no sless endpoint is set.", {
      next: "Run `pulumi config set sless:endpoint https://…`, or set SLESS_ENDPOINT.",
    });
  }
  const url = parseEndpoint(settings.endpoint, "sless:endpoint");
  return url.origin + url.pathname.replace(/(\/+v1)?\/*$/, "");
}

export function slessNamespace(settings: SlessSettings): string {
  const next = settings.provider
    ? `Set sless.namespace of the Provider "${settings.provider}" to the namespace in its functions' URLs.`
    : "Run `pulumi config set sless:namespace …` with the namespace in your functions' URLs.";
  if (!settings.namespace && settings.isNamespaceInDoubt) {
    throw new Problem("the stack sets a namespace, which may be another account's than the Provider's.", { next });
  }
  const namespace = settings.namespace?.toLowerCase() ?? derivedNamespace(slessToken(settings));
  if (!namespace) throw new Problem("no namespace is set, and the token has no subject to derive one from.", { next });
  if (!/^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/.test(namespace)) {
    throw new Problem(`"${namespace}" is not a namespace: one has letters, digits and hyphens only.`, { next });
  }
  return namespace;
}

export function functionUrl(
  endpoint: string,
  namespace: string,
  name: string,
  { publicEndpoint }: SlessSettings,
): string {
  const { url, of } = publicEndpoint ?? {};
  const isForIt = url !== undefined && (of === undefined || slessEndpoint({ endpoint: of }) === endpoint);
  const base = isForIt ? parseEndpoint(url, "sless:publicEndpoint").href.replace(/\/+$/, "") : endpoint;
  return `${base}/fn/${namespace}/${encodeURIComponent(name)}`;
}
