import { isSuccess, type Reply, send } from "../../../../base/http/send";
import { SERVICES } from "../../../../clients/nubes/assumptions";
import { environmentOfEndpoint, nubesToken, urlOf } from "../../../../clients/nubes/endpoint";
import { type Instance, isJson } from "../../../../clients/nubes/wire";
import { explain } from "../../../../base/redact";
import type { NubesSettings } from "../../../../base/settings";
import { confirmed, fixable, needsAction, tolerated, type Verdict } from "../shared/findings";
import { timeLimit, type Visit } from "../shared/visit";
import { probeCatalogue } from "./catalogue";
import { probeListing } from "./listing";
import { probePostgres } from "./postgres";
import { Reader } from "./reader";

const CONSOLES = { prod: "https://deck.ngcloud.ru/", test: "https://deck-test.ngcloud.ru/" };
const ONE_ROW = { pageSize: "1" };

const isFiltered = (reply: Reply): boolean => reply.status === 403 && reply.json === undefined;

/** Returns a running PostgreSQL instance, if the account has one. */
export async function examineNubes(
  { findings, pace, signal }: Visit,
  given: NubesSettings,
): Promise<Instance | undefined> {
  const settings = { ...given };
  const proceed = timeLimit(pace.readMs, signal);
  const retried = new Set<string>();
  const api = (): Reader => {
    proceed();
    return new Reader(settings, pace.requestMs, ({ status, text }) => retried.add(status ? String(status) : text));
  };

  try {
    let reply = await api().call("/instances", { query: ONE_ROW });
    if (isFiltered(reply)) {
      const environment = environmentOfEndpoint(api().endpoint);
      settings.referer = environment ? CONSOLES[environment] : `${new URL(api().endpoint).origin}/`;
      reply = await api().call("/instances", { query: ONE_ROW });
      const works = isFiltered(reply) ? undefined : settings.referer;
      findings.note("N1", fixable("the filter in front of Nubes answers 403", "nubes:referer", works));
    }
    if (!isSuccess(reply) || !isJson(reply.json)) {
      const refusal = api().refusal("listing instances", reply);
      throw reply.status === 404
        ? refusal.advise("Check nubes:endpoint: it must be `prod`, `test` or the API's URL.")
        : refusal;
    }
    findings.note("nubes-api", confirmed(`${api().endpoint} takes the token`));
  } catch (error) {
    findings.note("nubes-api", needsAction(explain(error)));
    findings.excuse("nubes", "the API cannot be read");
    return undefined;
  }

  let postgres: Instance | undefined;
  await findings.check("N3", async () => {
    const rows = await probeListing(findings, api);
    postgres = await probePostgres(
      findings,
      api,
      rows.filter((row) => row.serviceId === SERVICES.postgres),
    );
  });
  await findings.check("N4", () => probeCatalogue(findings, api, settings.realm, postgres));
  await findings.check("N1", () => probeFilter(api().endpoint, settings, pace.requestMs));
  findings.note("N2", retried.size > 0 ? tolerated(`some first got ${[...retried].join(", ")}`) : confirmed());
  findings.excuse("nubes", "the account has no instance that shows it");
  return postgres;
}

/** One request that says plainly what it is, where the client passes for a browser. */
async function probeFilter(endpoint: string, settings: NubesSettings, timeoutMs: number): Promise<Verdict> {
  const { referer } = settings;
  const headers = {
    Authorization: `Bearer ${nubesToken(settings)}`,
    "User-Agent": "pulumi-sless",
    ...(referer && { Referer: referer }),
  };
  const reply = await send({ method: "GET", url: urlOf(endpoint, "/instances", ONE_ROW), headers, timeoutMs });
  if (isFiltered(reply) || reply.status === 0) return tolerated("one without a browser's User-Agent is turned away");
  return confirmed(referer && "given the Referer of nubes:referer");
}
