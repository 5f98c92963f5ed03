// What the platform calls in place of a Node handler. src/artifact/node/wrap.ts bundles it into each upload.
import { createHash, timingSafeEqual } from "node:crypto";
import { createRequire } from "node:module";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { isFramework, recognise } from "./apps";
import { installAuthorities } from "./authorities";
import { asksForRevision, bearerOf, isHttpEvent, toPlainReply, toReply, toRequest } from "./convention";
import { type ModuleSettings, revisionOf, STAMP_VARIABLE, type WrapperSettings } from "../protocol/wrapper";
import { decodeEnvironment } from "../protocol/variables";

type Handle = (event: unknown, ...rest: unknown[]) => unknown;
type Exports = Record<string, unknown>;

/**
 * Code that cannot load must end the process, and not be answered for: a pod that stayed up to report the error would
 * take the place of the old one, which works.
 */
export function wrap(given: WrapperSettings): Handle {
  const settings = { ...given, ...(given.app as ModuleSettings) };
  decodeEnvironment();
  installAuthorities(process.env);
  if (settings.hasSourceMap) process.setSourceMapsEnabled(true);
  const exported = load(join(__dirname, settings.file));
  const loading = Promise.resolve(
    exported instanceof Promise ? exported.then((later) => adapt(later, settings)) : adapt(exported, settings),
  );
  loading.catch((error: unknown) => {
    console.error(error);
    process.exit(1);
  });

  return async (event, ...rest) => {
    const handle = await loading;
    const revision = asksForRevision(event) && revisionOf(settings.uploadId, process.env[STAMP_VARIABLE]);
    if (settings.tokenHash && !hasToken(event, settings.tokenHash)) return turnAway(event, revision);
    return revision || handle(event, ...rest);
  };
}

function hasToken(event: unknown, tokenHash: string): boolean {
  const given = isHttpEvent(event) ? bearerOf(event) : "";
  return timingSafeEqual(createHash("sha256").update(given).digest(), Buffer.from(tokenHash, "hex"));
}

/** With the revision in the refusal, a deployment sees that it is the new pods that refuse. */
function turnAway(event: unknown, revision: string | false): unknown {
  if (!isHttpEvent(event) && !revision) throw new Error("This function is private, and the event is no HTTP request.");
  return {
    statusCode: 401,
    headers: { "content-type": "application/json", "www-authenticate": "Bearer" },
    body: JSON.stringify({ error: "unauthorized", revision: revision || undefined }),
  };
}

/** At once if Node can, so that the platform sees a failure before it counts the pod as started. */
function load(file: string): unknown {
  try {
    return createRequire(file)(file);
  } catch (error) {
    if (!/^ERR_REQUIRE_(ESM|ASYNC_MODULE)$/.test(`${(error as NodeJS.ErrnoException)?.code}`)) throw error;
    return import(pathToFileURL(file).href);
  }
}

function adapt(exported: unknown, settings: ModuleSettings): Handle | Promise<Handle> {
  const { name, shownFile } = settings;
  const top = Object(exported) as Exports;
  const inner = Object(top.default) as Exports;
  const owner = [top, inner].find((exports) => !isFramework(exports) && exports[name] !== undefined);
  const named = owner?.[name];
  if (typeof named === "function" && !isFramework(named)) return plain((named as Handle).bind(owner));

  const candidates = [named, inner.default, top.default, top.app, inner.app, top];
  const start = candidates.map(recognise).find(Boolean);
  if (start)
    return start().then((app) => async (event) => {
      if (isHttpEvent(event)) return toReply(event, await app(toRequest(event)));
      throw new Error(`${shownFile} is a web app, and the event is not { method, path, query, headers, body }.`);
    });
  const promised = candidates.find((value) => value instanceof Promise);
  if (promised) return promised.then((app) => adapt({ default: app }, settings));
  throw new Error(
    `${shownFile} exports no function '${name}' and no app. Export a function \`${name}(event)\`, or make the ` +
      "default export a fetch handler, a request listener, or an Express, Koa or Fastify app.",
  );
}

function plain(handle: Handle): Handle {
  return async (event, ...rest) => {
    if (!isHttpEvent(event)) return handle(event, ...rest);
    // The handler may change its event.
    const received = { ...event };
    return toPlainReply(received, await handle(event, ...rest));
  };
}
