// Loads the user's module, and finds its plain handler or its app.
import { readFileSync } from "node:fs";
import type { Server } from "node:http";
import { createRequire } from "node:module";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import type { ModuleSettings } from "../../../protocol/wrapper";
import { isPortAskedFor, offerPort, setPortVariable } from "../listen/port";
import type { App, Progress } from "./app";
import { noteDecodedBodies } from "./fetch";
import { appIn, type Plain, servePlain } from "./plain";
import { isFramework, mentionsResponse, recognise, serveServer } from "./recognise";

type Exports = Record<string, unknown>;
/** Gives an export, or what a factory makes. Either may be a promise. */
type Candidate = () => unknown;

interface Loaded {
  /** The function that the entrypoint names: a plain handler, unless it is a factory. */
  named?: Plain;
  /** What may be its app, the likeliest first. */
  candidates: Candidate[];
  isEmpty: boolean;
}

/** A plain handler may take no argument either, and calling it to find out would run it. So the name decides. */
const FACTORY_NAME = /^((create|make|build|get|init|start)_?(app|application|server)|(app_?)?factory|bootstrap)$/i;
const MAKES_FETCH_APP = /\bfetch\s*:|\bnew (Hono|Elysia)\b/;

let loading: Promise<Loaded> | undefined;

function loadModule(settings: ModuleSettings): Promise<Loaded> {
  return (loading ??= (async () => {
    // As for a command. The runtime's own folder may be any, and apps name their views and static files by relative paths.
    process.chdir(__dirname);
    offerPort();
    setPortVariable();
    noteDecodedBodies();
    if (settings.hasSourceMap) process.setSourceMapsEnabled(true);
    return sort(await load(join(__dirname, settings.file)), settings.name);
  })());
}

/** A job is there to run its function, so here the result, and not the name, tells a factory. */
export async function runJob(settings: ModuleSettings, event: unknown, ...rest: unknown[]): Promise<unknown> {
  const { named } = await loadModule(settings);
  const result = await named?.(event, ...rest);
  if (named && !(await appIn(result))) return result;
  throw new Error(`${settings.shownFile} is a web app. A job needs a function \`handle(event)\`.`);
}

export async function startModule(settings: ModuleSettings, progress: Progress): Promise<App> {
  const { file, shownFile, name } = settings;
  const listening = new Promise<Server>((resolve) => offerPort(resolve)).then(serveServer);
  const { named, candidates, isEmpty } = await loadModule(settings);
  if (named && !FACTORY_NAME.test(name)) return servePlain(named, name);
  // It has started itself, so a factory that it exports must not start it again.
  if (isPortAskedFor()) return listening;

  const exported = await findApp(candidates);
  if (exported) {
    // The server that it listens with has the same app, and also its WebSockets.
    const app = { ...exported };
    void listening.then((server) => Object.assign(app, server));
    return app;
  }
  progress.why =
    `${shownFile} exports no function '${name}' and no app, and nothing listens on PORT. Export a function ` +
    `\`${name}(event)\` or the app, or make the server listen on the port in the variable PORT.`;
  // It may listen once it has reached its database. A handler under a mistyped name must not be waited for.
  const mayListen = isEmpty || /\b(listen|serve|PORT)\b/.test(readFileSync(join(__dirname, file), "utf8"));
  if (mayListen) return listening;
  return (
    (await Promise.race([listening, new Promise<void>((go) => setTimeout(go, 100))])) ?? progress.fail(progress.why)
  );
}

function load(file: string): unknown {
  try {
    return createRequire(file)(file);
  } catch (error) {
    if (!/^ERR_REQUIRE_(ESM|ASYNC_MODULE)$/.test(`${(error as NodeJS.ErrnoException)?.code}`)) throw error;
    return import(pathToFileURL(file).href);
  }
}

function sort(exported: unknown, name: string): Loaded {
  const top = Object(exported) as Exports;
  const inner = Object(top.default) as Exports;
  const owner = [top, inner].find((exports) => !isFramework(exports) && exports[name] !== undefined);
  const named = owner?.[name];
  const given = (value: unknown, key = ""): Candidate =>
    isFactory(value, key) ? () => make(value as Candidate) : () => value;
  const factories = [top, inner].flatMap((exports) =>
    Object.keys(exports).flatMap((key) => (FACTORY_NAME.test(key) ? [given(exports[key], key)] : [])),
  );
  const usual = [inner.default, top.default, top.app, inner.app, top].map((value) => given(value));
  return {
    named: typeof named === "function" && !isFramework(named) ? (named as Plain).bind(owner) : undefined,
    candidates: [given(named, name), ...usual, ...factories],
    isEmpty: Object.keys(top).length === 0,
  };
}

/** What is exported in an app's place and takes no request can only make one. */
function isFactory(value: unknown, exportedAs: string): boolean {
  if (typeof value !== "function" || isFramework(value)) return false;
  return (
    FACTORY_NAME.test(exportedAs) ||
    FACTORY_NAME.test(value.name) ||
    (value.length === 0 && (!mentionsResponse(value) || MAKES_FETCH_APP.test(String(value))))
  );
}

/** A fetch handler that ignores its request may have passed for a factory. */
async function make(factory: () => unknown): Promise<unknown> {
  const made = await factory();
  return made instanceof Response ? factory : made;
}

async function findApp(candidates: Candidate[]): Promise<App | undefined> {
  for (const candidate of candidates) {
    const app = await recognise(await candidate());
    if (app) return app;
  }
  return undefined;
}
