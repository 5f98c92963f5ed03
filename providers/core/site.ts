import { hasStopped } from "../../src/base/http/local-cloud";
import { isLoopback } from "../../src/base/http/url";
import { Problem } from "../../src/base/problem";
import { explain } from "../../src/base/redact";
import type { SettingArguments, Settings } from "../../src/base/settings";
import { subjectHash } from "../../src/base/token";
import type { Refuse } from "./arguments";
import type { Cloud } from "./definition";
import { digest } from "./naming";
import type { Site } from "./state";
import { isKnown, UNKNOWN } from "./unknown";

/** Where the settings and the arguments put a resource. A part that is at fault is refused, and reads as unknown. */
export function locate(
  cloud: Cloud<unknown>,
  settings: Settings,
  place: SettingArguments,
  previous: Site | undefined,
  refuse: Refuse,
): Site {
  if (!isKnown(settings.sless.provider))
    return { endpoint: UNKNOWN, namespace: cloud.namespace && UNKNOWN, account: UNKNOWN };
  const attempt = (property: string, read: () => string | undefined): string | undefined => {
    try {
      return read();
    } catch (error) {
      refuse(property, explain(error));
      return UNKNOWN;
    }
  };
  const endpoint =
    settings.local || isKnown(place.endpoint) ? attempt("endpoint", () => endpointOf(cloud, settings)) : UNKNOWN;
  const account = attempt("", () => accountOf(cloud, settings));
  const namespace = isKnown(place.namespace, account)
    ? attempt("namespace", () => cloud.namespace?.(settings, previous))
    : UNKNOWN;
  return { endpoint: endpoint!, namespace, account, local: settings.local };
}

export function endpointOf(cloud: Cloud<unknown>, settings: Settings): string {
  const endpoint = cloud.endpoint(settings);
  if (settings.local && !isLoopback(endpoint)) {
    throw new Problem(`SLESS_LOCAL is set, but ${endpoint} is not on this machine.`, {
      next: "Unset SLESS_LOCAL to use a real endpoint.",
    });
  }
  return endpoint;
}

export function accountOf(cloud: Cloud<unknown>, settings: Settings): string | undefined {
  const subject = subjectHash(cloud.token(settings));
  return subject && digest(12, subject);
}

export function sameSite(a: Site, b: Site): boolean {
  const sameCloud = !a.local || !b.local || a.local === b.local;
  return sameCloud && a.endpoint === b.endpoint && a.namespace === b.namespace && a.account === b.account;
}

export function describeSite({ endpoint, namespace, account }: Site): string {
  return `${endpoint} (${namespace ? `namespace ${namespace}, ` : ""}account ${account ?? "unknown"})`;
}

/** Whether a saved site went with its local cloud. Under a local cloud, any other foreign site is refused. */
export async function hasVanished(cloud: Cloud<unknown>, site: Site, settings: Settings): Promise<boolean> {
  if (site.local && site.local !== settings.local && (await hasStopped(site.endpoint, site.local))) return true;
  if (settings.local && new URL(site.endpoint).origin !== new URL(endpointOf(cloud, settings)).origin) {
    throw new Problem(
      `it lives at ${site.endpoint}, but SLESS_LOCAL confines this run to ${cloud.endpoint(settings)}.`,
      {
        next: "Nothing was changed. Use another stack for the local cloud, or unset SLESS_LOCAL.",
      },
    );
  }
  return false;
}
