import { isUtf8 } from "node:buffer";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { type Context, Hono } from "hono";
import type { CloudContext } from "../core/context";
import { type Body, decodeObject, decodeSpec, readBody } from "./decode";
import { encodeList, encodeObject, encodeSpec } from "./encode";
import { Refusal, refuse, requireToken, unknownRoute } from "./errors";
import { isWorkload, type Kind, type SlessObject, type Workload } from "./objects";
import type { Operator } from "./operator";
import { ingressPage } from "./replies";
import type { Tenants } from "./tenants";

const WORKLOADS = ":kinds{(?:functions|services)}";

/** The routes under `/v1/namespaces/:namespace`. */
export function managementApi(ctx: CloudContext, operator: Operator, tenants: Tenants): Hono {
  const { store } = operator;
  const exactStatuses = (): boolean => ctx.dialect("sless", "successStatuses") === "exact";
  const encode = (c: Context, object: SlessObject): Body => encodeObject(ctx, object, new URL(c.req.url).origin);

  /** What every request goes through, in the server's order: the router, the token, the namespace. */
  function admit(c: Context): { kind: Kind; namespace: string; name: string } {
    const { kinds = "", namespace = "", name = "" } = c.req.param() as Record<string, string | undefined>;
    const kind = kindAt(ctx, kinds);
    if (!kind) throw new Refusal(unknownRoute(ctx));
    requireToken(ctx, "/v1", c.req.header("authorization"));
    if (tenants.has(namespace)) return { kind, namespace, name };
    throw refuse(ctx.dialect("sless", "unknownNamespaceStatus"), `namespaces "${namespace}" not found`);
  }

  function missing(kind: Kind): Refusal {
    const error = `${kind} not found`;
    const json = ctx.dialect("sless", "missingObject") === "json";
    return new Refusal({ status: 404, body: json ? { error } : `${error}\n` });
  }

  function workloadAt(c: Context): Workload {
    const { kind, ...address } = admit(c);
    const object = store.get(kind, address);
    if (object && isWorkload(object)) return object;
    throw missing(kind);
  }

  return new Hono()
    .get("/:kinds", (c) => {
      const { kind, namespace } = admit(c);
      const items = store.cachedList(kind, namespace).map((object) => encode(c, object));
      return Response.json(encodeList(ctx, items));
    })
    .post("/:kinds", async (c) => {
      const { kind, namespace } = admit(c);
      const object = decodeObject(ctx, kind, namespace, await readBody(c.req.raw));
      await operator.create(object);
      return c.json(encode(c, object), exactStatuses() ? 201 : 200);
    })
    .get("/:kinds/:name", (c) => {
      const { kind, ...address } = admit(c);
      const object = store.cached(kind, address);
      if (!object) throw missing(kind);
      return c.json(encode(c, object));
    })
    .put(`/${WORKLOADS}/:name`, async (c) => {
      admit(c);
      const body = await readBody(c.req.raw);
      const workload = workloadAt(c);
      const merged = ctx.dialect("sless", "put", (put) => ({
        ...(put === "merges" && encodeSpec(ctx, workload.spec)),
        ...body,
      }));
      operator.update(workload, decodeSpec(ctx, workload.kind, { ...merged, name: workload.name }));
      return c.json(encode(c, workload));
    })
    .delete("/:kinds/:name", (c) => {
      const { kind, ...address } = admit(c);
      const object = store.get(kind, address);
      if (object) operator.delete(object);
      else if (ctx.dialect("sless", "deleteMissingStatus") === 404) throw missing(kind);
      return exactStatuses() ? c.body(null, 204) : c.json({ deleted: address.name });
    })
    .post(`/${WORKLOADS}/:name/:action`, async (c) => {
      const isUpload = ctx.dialect("sless", "uploadPath", (path) => path === c.req.param("action"));
      if (!isUpload) throw new Refusal(unknownRoute(ctx));
      const workload = workloadAt(c);
      await operator.builds.accept(workload, await readZip(ctx, c.req.raw));
      return c.json(encode(c, workload));
    })
    .get(`/${WORKLOADS}/:name/source`, async (c) => c.json(await sourceOf(workloadAt(c))));
}

export function kindAt(ctx: CloudContext, segment: string): Kind | undefined {
  const kinds = new Map<string, Kind>([
    ["functions", "function"],
    ["services", "service"],
    ["triggers", "trigger"],
  ]);
  return ctx.dialect("sless", "jobsPath", (jobs) => (segment === jobs ? "job" : kinds.get(segment)));
}

async function readZip(ctx: CloudContext, request: Request): Promise<Buffer> {
  const name = ctx.dialect("sless", "uploadPart");
  const part = (await request.formData().catch(() => undefined))?.get(name);
  if (!part || typeof part === "string") throw refuse(400, `multipart field "${name}" is required`);
  if (ctx.dialect("sless", "uploadLimitMib", (mib) => part.size > mib * 2 ** 20)) {
    throw new Refusal(ingressPage(413, "Request Entity Too Large"));
  }
  return Buffer.from(await part.arrayBuffer());
}

async function sourceOf({ upload }: Workload): Promise<Body[]> {
  if (!upload) return [];
  const files: Body[] = [];
  for (const name of upload.files) {
    const bytes = await readFile(join(upload.dir, name));
    const encoding = isUtf8(bytes) ? undefined : "base64";
    files.push({ name, content: bytes.toString(encoding), encoding });
  }
  return files;
}
