// Whose token a call uses. A resource saves the settings of its `Provider`, since a delete and a refresh are shown nothing else.
import { Problem } from "../../src/base/problem";
import { keepSecret } from "../../src/base/redact";
import { type ProviderSettings, resolveSettings } from "../../src/base/settings";
import type { Cloud } from "./definition";
import type { Run } from "./run";
import { accountOf, endpointOf } from "./site";
import type { Site } from "./state";
import { isKnown, UNKNOWN } from "./unknown";

/** A provider that a preview does not know yet has no token, so that no other is used in its place. */
const UNKNOWN_PROVIDER: ProviderSettings = { name: UNKNOWN, sless: {}, nubes: {} };

/** The same run, with this provider's settings on top of the stack's, or with the stack's alone. */
export function under(run: Run, given: ProviderSettings | undefined): Run {
  const provider = isKnown(given) ? given : UNKNOWN_PROVIDER;
  keepSecret([provider?.sless.token, provider?.nubes.token]);
  const sources = { ...run.sources, provider };
  return new Proxy(run, { get: (target, key) => (key === "sources" ? sources : Reflect.get(target, key)) });
}

/** For a resource in the state. If the program has a provider of its account, that has the newer token. */
export function underSaved(run: Run, cloud: Cloud<unknown>, site: Site, saved: ProviderSettings | undefined): Run {
  const isOfSite = (provider: ProviderSettings): boolean => {
    const settings = resolveSettings({ ...run.sources, provider });
    try {
      if (endpointOf(cloud, settings) !== site.endpoint) return false;
      return site.account ? accountOf(cloud, settings) === site.account : provider.name === saved?.name;
    } catch (error) {
      // It has no endpoint or no token for this platform.
      if (error instanceof Problem) return false;
      throw error;
    }
  };
  const declared = [...run.providers.values()].filter(isOfSite);
  return under(run, declared.find(({ name }) => name === saved?.name) ?? declared[0] ?? saved);
}
