import { nubesToken } from "../../../clients/nubes/endpoint";
import { redact } from "../../../base/redact";
import type { Settings } from "../../../base/settings";
import { slessToken } from "../../../clients/sless/endpoint";
import { type Finding, Findings, needsAction, notChecked } from "./shared/findings";
import { examineNubes } from "./nubes";
import { LOCAL_PACE, type Pace, REAL_PACE } from "./shared/pace";
import { examineSless } from "./sless";
import { checkToken } from "./token";
import { checkTools } from "./tools";
import type { Visit } from "./shared/visit";

export interface Options extends Partial<Omit<Visit, "findings" | "pace">> {
  settings: Settings;
  /** Where the tools are looked for. Without it they are not checked. */
  env?: NodeJS.ProcessEnv;
  pace?: Partial<Pace>;
}

export interface Report {
  ok: boolean;
  findings: Finding[];
  /** What a handler with no wrapper was given for one HTTP request. */
  event?: unknown;
}

export async function examine({ settings, env, pace, ...options }: Options): Promise<Report> {
  const findings = new Findings();
  const { signal = new AbortController().signal, progress = () => {} } = options;
  const visit: Visit = {
    ...options,
    findings,
    signal,
    progress,
    pace: { ...(settings.local ? LOCAL_PACE : REAL_PACE), ...pace },
  };

  /** A program may use one platform only, so a missing endpoint is a fault only if the other is missing too. */
  const isUsable = (api: "sless" | "nubes", token: () => string): boolean => {
    const isSet = settings[api].endpoint !== undefined;
    const unset = `${api}:endpoint and ${api.toUpperCase()}_ENDPOINT are not set`;
    const neither = !settings.sless.endpoint && !settings.nubes.endpoint;
    if (!isSet)
      findings.note(`${api}-api`, neither ? needsAction(`${unset}. Set one, or give --stack`) : notChecked(unset));
    const verdict = isSet || settings[api].token ? checkToken(token) : notChecked("none is set");
    findings.note(`${api}-token`, verdict);
    if (!isSet || verdict.fails) findings.excuse(api, isSet ? "there is no usable token" : "no endpoint is set");
    return isSet && !verdict.fails;
  };

  findings.excuse("tools", "it was not asked for");
  const postgres = isUsable("nubes", () => nubesToken(settings.nubes))
    ? examineNubes(visit, settings.nubes)
    : undefined;
  const [event] = await Promise.all([
    isUsable("sless", () => slessToken(settings.sless)) ? examineSless(visit, settings.sless, postgres) : undefined,
    postgres,
    env && checkTools(findings, env),
  ]);
  findings.excuse("settings", "it takes a usable token and endpoint");
  const list = findings.list();
  return {
    ok: !list.some(({ fails }) => fails),
    findings: list,
    event: event && JSON.parse(redact(JSON.stringify(event))),
  };
}
