import { parseEndpoint } from "../../base/http/url";
import { Problem } from "../../base/problem";
import type { NubesSettings } from "../../base/settings";
import { usableToken } from "../../base/token";

export type Environment = "prod" | "test";

const GATEWAYS: Record<string, string> = {
  prod: "https://lk-api-gateway.ngcloud.ru/api/v1/svc",
  test: "https://lk-api-gateway-test.ngcloud.ru/api/v1/svc",
};
const API_HOST = /^(lk-api-gateway|deck-api)(-test)?\.ngcloud\.ru$/;
const NOT_THE_API = /^(deck|auth-api)(-test|-dev)?\.ngcloud\.ru$/;
/** The legacy form that takes the route as a query parameter. */
const QUERY_FORM = "?endpoint=";

const REALMS: Record<string, Environment> = {
  "k8s-4-ext-nubes-ru": "prod",
  "k8s-3-sandbox-nubes-ru": "test",
  "k8s-4-sandbox-nubes-ru": "test",
};

export function nubesToken(settings: NubesSettings): string {
  if (settings.provider) return usableToken(settings.token, `nubes.token of the Provider "${settings.provider}"`);
  return usableToken(settings.token, "NUBES_TOKEN (or `pulumi config set --secret nubes:token`)");
}

/** The endpoint in one spelling for each of its three forms. */
export function nubesEndpoint(text: string | undefined): string {
  if (!text) {
    throw new Problem("no Nubes endpoint is set.", {
      next: "Run `pulumi config set nubes:endpoint test` (or `prod`, or a URL), or set NUBES_ENDPOINT.",
    });
  }
  if (/^[a-z]+$/i.test(text)) {
    const gateway = Object.entries(GATEWAYS).find(([name]) => name === text.toLowerCase());
    if (gateway) return gateway[1];
    throw new Problem(`nubes:endpoint is "${text}".`, { next: "Use `prod`, `test` or a URL." });
  }
  const url = parseEndpoint(text, "nubes:endpoint");
  if (NOT_THE_API.test(url.hostname)) {
    const environment = url.hostname.includes("-") ? "test" : "prod";
    const what = url.hostname.startsWith("deck") ? "web console" : "sign-in service";
    throw new Problem(`${url.hostname} is the Nubes ${what}, not its API.`, {
      next: `Set nubes:endpoint to \`${environment}\`, which stands for ${GATEWAYS[environment]}.`,
    });
  }
  const path =
    url.pathname.replace(/\/+$/, "") || `/api/v1/${url.hostname.startsWith("deck-api") ? "index.cfm" : "svc"}`;
  return url.origin + path + (url.searchParams.has("endpoint") ? QUERY_FORM : "");
}

export function urlOf(endpoint: string, path: string, query: Record<string, string> = {}): string {
  const search = new URLSearchParams(query).toString();
  return endpoint + path + (search && (endpoint.endsWith(QUERY_FORM) ? "&" : "?") + search);
}

export function environmentOfEndpoint(endpoint: string): Environment | undefined {
  const match = API_HOST.exec(new URL(endpoint).hostname);
  return match ? (match[2] ? "test" : "prod") : undefined;
}

export function environmentOfRealm(realm: string): Environment | undefined {
  return REALMS[realm];
}
