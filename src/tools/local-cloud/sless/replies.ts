import type { Reply } from "../faults/types";
import type { Address } from "./objects";

export const jsonError = (status: number, error: string): Reply => ({ status, body: { error } });

/** What the router says, as opposed to a handler. */
export const pageNotFound: Reply = { status: 404, body: "404 page not found\n" };

export function ingressPage(status: number, title: string): Reply {
  const heading = `${status} ${title}`;
  const page = `<html>\n<head><title>${heading}</title></head>\n<body>\n<center><h1>${heading}</h1></center>\n`;
  const body = `${page}<hr><center>nginx</center>\n</body>\n</html>\n`;
  return { status, body, headers: { "content-type": "text/html" } };
}

export const hostOf = ({ namespace, name }: Address): string => `${name}.sless-fn-${namespace}.svc.cluster.local`;

export const unreachable = (address: Address, cause: string): Reply =>
  jsonError(502, `function unreachable: Get "http://${hostOf(address)}:8080": ${cause}`);

export const noPods = (address: Address, errno: string): Reply =>
  unreachable(address, `dial tcp 10.96.0.10:8080: connect: ${errno}`);
