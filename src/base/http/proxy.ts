// The proxy variables, read as curl and Terraform read them. Left to itself, axios takes `host:3128` for a TLS proxy,
// sends a password still percent-encoded, and does not tell whether it used a proxy at all.
import { BlockList, isIP } from "node:net";
import { unescape } from "node:querystring";
import type { AxiosProxyConfig } from "axios";
import { Problem } from "../problem";
import { isLoopback } from "./url";

export interface HttpProxy {
  /** For messages: its address and the variable that named it, and never its credentials. */
  label: string;
  config: AxiosProxyConfig;
}

/** The proxy that a request to `target` goes through, if any. */
export function proxyFor(target: string, env: NodeJS.ProcessEnv = process.env): HttpProxy | undefined {
  const firstSet = (...names: string[]): string | undefined =>
    names.flatMap((name) => [name, name.toUpperCase()]).find((name) => env[name]?.trim());
  const url = new URL(target);
  const variable = firstSet(url.protocol.replace(":", "_proxy"), "all_proxy");
  const exemptions = env[firstSet("no_proxy") ?? ""]?.toLowerCase().match(/[^\s,]+/g) ?? [];
  if (!variable || isLoopback(target) || exemptions.some((entry) => covers(entry, url))) return undefined;
  return parseProxy(variable, env[variable]!.trim());
}

/** `variable` names the setting that `text` is from. */
export function parseProxy(variable: string, text: string): HttpProxy {
  const url = URL.parse(text.includes("://") ? text : `http://${text}`);
  // A bare "/", "?" or "#" in a password ends the address early, and a part of the password would pass for the port.
  if (!url || !/^https?:$/.test(url.protocol) || (url.pathname + url.search + url.hash).includes("@")) {
    throw new Problem(`${variable} is not the URL of an HTTP or HTTPS proxy.`, {
      next: "Write it as http://user:password@host:port, with any / ? # or % in the password percent-encoded. SOCKS works only as a kubeconfig's proxy-url, with socks5://.",
    });
  }
  const auth = url.username ? { username: unescape(url.username), password: unescape(url.password) } : undefined;
  return {
    label: `the proxy ${url.origin} (${variable})`,
    config: { protocol: url.protocol, host: hostOf(url), port: portOf(url), auth },
  };
}

/** An entry of NO_PROXY is `*`, a network, or a host with an optional port. A name covers its subdomains. */
function covers(entry: string, url: URL): boolean {
  const host = hostOf(url);
  const [, network = "", bits] = /^(.+)\/(\d+)$/.exec(entry) ?? [];
  if (isIP(network)) {
    const [family, maxBits] = isIP(network) === 4 ? (["ipv4", 32] as const) : (["ipv6", 128] as const);
    const subnet = new BlockList();
    subnet.addSubnet(network, Math.min(Number(bits), maxBits), family);
    return subnet.check(host, family);
  }
  const name = entry.replace(RegExp(`\\.?(:${portOf(url)})?$`), "").replace(/^\*?\.|[[\]]/g, "");
  return name === "*" || `.${host}`.endsWith(`.${name}`);
}

const hostOf = (url: URL): string => url.hostname.replace(/[[\]]|\.$/g, "");
const portOf = (url: URL): number => Number(url.port || (url.protocol === "https:" ? 443 : 80));
