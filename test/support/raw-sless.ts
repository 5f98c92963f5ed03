import { strToU8, zipSync } from "fflate";
import { until } from "./until";

interface RawReply {
  status: number;
  headers: Headers;
  text: string;
  /** The parsed body, or undefined if it is not JSON. */
  json: any;
}

export type Files = Record<string, string | Uint8Array>;

export const zipOf = (files: Files) =>
  zipSync(Object.fromEntries(Object.entries(files).map(([name, c]) => [name, typeof c === "string" ? strToU8(c) : c])));

/** A Node handler that returns the value of `expression`, in which `event` is in scope. */
export const returning = (expression: string) => ({
  "handler.js": `exports.handle = async (event) => (${expression});`,
});

export const nodeSpec = { runtime: "nodejs20", entrypoint: "handler.handle", memory_mb: 128, timeout_sec: 30 };

async function send(url: string, init?: RequestInit): Promise<RawReply> {
  const response = await fetch(url, init);
  const text = await response.text();
  const isJson = text !== "" && response.headers.get("content-type")?.includes("json");
  return { status: response.status, headers: response.headers, text, json: isJson ? JSON.parse(text) : undefined };
}

/**
 * A plain client that shares no code with the package's own and never retries, to see what the platform really holds.
 * Paths are relative to the namespace: `functions/api`.
 */
export function rawSless(
  { env }: { env: { SLESS_ENDPOINT: string; SLESS_NAMESPACE: string; SLESS_TOKEN: string } },
  { namespace = env.SLESS_NAMESPACE, token = env.SLESS_TOKEN } = {},
) {
  const request = (method: string, path: string, body?: unknown) => {
    const isJson = body !== undefined && !(body instanceof FormData);
    return send(`${env.SLESS_ENDPOINT}/v1/namespaces/${namespace}/${path}`, {
      method,
      headers: { authorization: `Bearer ${token}`, ...(isJson && { "content-type": "application/json" }) },
      body: isJson ? JSON.stringify(body) : (body as FormData | undefined),
    });
  };

  const client = {
    namespace,
    get: (path: string) => request("GET", path),
    post: (path: string, body: unknown) => request("POST", path, body),
    put: (path: string, body: unknown) => request("PUT", path, body),
    delete: (path: string) => request("DELETE", path),

    /** The objects of `functions`, `services`, `triggers` or `jobs`. */
    async list(kinds: string): Promise<any[]> {
      const reply = await client.get(kinds);
      if (reply.status !== 200) throw new Error(`GET ${kinds} gave ${reply.status}: ${reply.text}`);
      return reply.json?.items ?? reply.json ?? [];
    },

    /** The jobs' names, once the notes of an `up` have gone. It deletes them as it ends, and waits for no finalizer. */
    jobsAfterUp: () =>
      until(
        async () => (await client.list("jobs")).map(({ name }) => name as string),
        (names) => !names.some((name) => /^pulumi-sless-\w+-(function|service|trigger|job)-/.test(name)),
      ),

    /** `code` is a map of files, or a ready zip. */
    upload(path: string, code: Files | Uint8Array, { route = "upload", part = "code" } = {}) {
      const form = new FormData();
      form.set(part, new Blob([code instanceof Uint8Array ? code : zipOf(code)]), "code.zip");
      return request("POST", `${path}/${route}`, form);
    },

    /** Calls `/fn/` without the token. `target` is a name, with any sub-path and query. */
    call: (target: string, init?: RequestInit) => send(`${env.SLESS_ENDPOINT}/fn/${namespace}/${target}`, init),

    /** Calls until the status is this one. */
    answers: (target: string, status = 200) =>
      until(
        () => client.call(target),
        (reply) => reply.status === status,
      ),

    /** The object, once it is in one of these phases. */
    reaches: (path: string, ...phases: string[]) =>
      until(
        async () => (await client.get(path)).json,
        (object) => phases.includes(object?.phase),
      ),

    gone: (path: string) =>
      until(
        () => client.get(path),
        (reply) => reply.status === 404,
      ),

    /** Uploads, and returns the object once that build has ended either way. */
    async build(path: string, files: Files | Uint8Array) {
      const upload = await client.upload(path, files);
      if (upload.status !== 200) throw new Error(`The upload to ${path} gave ${upload.status}: ${upload.text}`);
      return until(
        async () => (await client.get(path)).json,
        (object) => object.last_built_at !== upload.json.last_built_at && ["Ready", "Failed"].includes(object.phase),
      );
    },

    /** Creates `functions/NAME` or `services/NAME` and builds it. Its pods may still be starting. */
    async deploy(path: string, files: Files | Uint8Array, spec: object = {}) {
      const [kinds, name] = path.split("/");
      const created = await client.post(kinds!, { name, ...nodeSpec, ...spec });
      if (created.status >= 300) throw new Error(`Creating ${path} gave ${created.status}: ${created.text}`);
      return client.build(path, files);
    },
  };
  return client;
}

export type RawSless = ReturnType<typeof rawSless>;
