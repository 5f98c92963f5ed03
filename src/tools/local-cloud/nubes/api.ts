import { randomUUID } from "node:crypto";
import { Hono, type Context } from "hono";
import { HTTPException } from "hono/http-exception";
import { z } from "zod";
import { createDraft, postValue } from "./drafts";
import { postedValues, type Instance, type Operation } from "./state/model";
import type { Runner } from "./runner";
import type { Services } from "./services";
import type { Store } from "./state/store";
import { checkComplete } from "./state/values";
import { serviceView, specView } from "./views/catalogue";
import { instanceView, rowView, vaultView } from "./views/instance";
import { operationView, valueView } from "./views/operation";
import { crashBody, location, refuse, unauthorisedBody } from "./state/wire";

type Env = { Variables: { account: string } };

const positive = z.coerce.number().int().positive();

const listQuery = z.object({
  page: positive.default(1),
  pageSize: positive.default(20),
  serviceId: positive.optional(),
  search: z.string().default(""),
  isDeleted: z.stringbool().optional(),
});
const instanceBody = z.object({ serviceId: z.int(), displayName: z.string().min(1), descr: z.string().default("") });
const draftBody = z.object({
  instanceUid: z.string(),
  operation: z.string().optional(),
  svcOperationId: z.int().nullish(),
});
const valueBody = z.object({
  instanceOperationUid: z.string(),
  svcOperationCfsParamId: z.int(),
  paramValue: z.string(),
});
const overwriteBody = valueBody.extend({ instanceOperationCfsParamUid: z.string() });

/** The routes, without the endpoint's own path. */
export function createApi(store: Store, services: Services, runner: Runner): Hono<Env> {
  const app = new Hono<Env>({ strict: false });
  const instance = (c: Context<Env>, uid = c.req.param("uid") ?? ""): Instance => store.instance(c.var.account, uid);
  const operation = (c: Context<Env>, uid = c.req.param("uid") ?? ""): Operation => store.operation(c.var.account, uid);

  app.onError((error, c) =>
    error instanceof HTTPException ? error.getResponse() : c.json(crashBody(error.message), 500),
  );
  app.use(async (c, next) => {
    const account = store.ctx.tokens.subjectOf(c.req.header("authorization"));
    if (!account) return c.json(unauthorisedBody(randomUUID()), 401);
    c.set("account", account);
    return next();
  });

  app.get("/services/:id", (c) => c.json({ svc: serviceView(store.service(Number(c.req.param("id")))) }));
  app.on("GET", ["/serviceOperation/:id", "/instanceOperations/default/:id"], (c) =>
    c.json({ svcOperation: select(c, specView(store, store.operationSpec(Number(c.req.param("id"))))) }),
  );
  app.get("/resourceRealms/available", (c) =>
    c.json({ results: store.service(Number(c.req.query("svcId"))).realms.join(",") }),
  );

  app.get("/instances", (c) => {
    const { page, pageSize, serviceId, search, isDeleted } = parse(listQuery, c.req.query());
    const found = store
      .instancesOf(c.var.account)
      .filter((one) => serviceId === undefined || one.serviceId === serviceId)
      .filter((one) => isDeleted === undefined || isDeleted === (one.status === "deleted"))
      .filter((one) => one.name.toLowerCase().includes(search.toLowerCase()));
    const shown = store.dialect("maxPageSize", (most) => {
      const size = Math.min(pageSize, most);
      return found.slice((page - 1) * size, page * size);
    });
    return c.json({ results: shown.map((one) => select(c, rowView(store, one))), total: found.length });
  });
  app.post("/instances", async (c) => {
    const { serviceId, displayName, descr } = await body(c, instanceBody);
    return c.body(null, 201, location(store.addInstance(c.var.account, serviceId, displayName, descr).uid));
  });
  app.get("/instances/:uid", (c) => c.json({ instance: select(c, instanceView(store, services, instance(c))) }));
  app.get("/instances/:uid/vault/:field", (c) => c.json(vaultView(store, instance(c), c.req.param("field"))));

  app.post("/instanceOperations", async (c) => {
    const { instanceUid, operation: name, svcOperationId } = await body(c, draftBody);
    if (name === undefined) return c.json(crashBody("key [OPERATION] doesn't exist"), 500);
    return c.body(null, 201, location(createDraft(store, instance(c, instanceUid), name, svcOperationId).uid));
  });
  app.get("/instanceOperations/:uid", (c) =>
    c.json({ instanceOperation: select(c, operationView(store, operation(c))) }),
  );
  app.get("/instanceOperations/:uid/validate-cfs", (c) => {
    const draft = operation(c);
    checkComplete(draft.spec, postedValues(draft));
    draft.validated = true;
    return c.body(null, 200);
  });
  app.post("/instanceOperations/:uid/run", (c) => {
    const pointedTo = runner.run(operation(c));
    return c.body(null, 201, pointedTo && location(pointedTo.uid));
  });

  app.get("/instanceOperationCfsParams", (c) =>
    c.json({ results: operation(c, c.req.query("instanceOperationUid")).values.map(valueView) }),
  );
  app.post("/instanceOperationCfsParams", async (c) => {
    const sent = await body(c, valueBody);
    postValue(store, operation(c, sent.instanceOperationUid), sent.svcOperationCfsParamId, sent.paramValue);
    return c.body(null, 201);
  });
  app.put("/instanceOperationCfsParams", async (c) => {
    const { instanceOperationCfsParamUid: uid, ...sent } = await body(c, overwriteBody);
    postValue(store, operation(c, sent.instanceOperationUid), sent.svcOperationCfsParamId, sent.paramValue, uid);
    return c.body(null, 200);
  });
  return app;
}

function parse<Shape>(schema: z.ZodType<Shape>, input: unknown): Shape {
  const result = schema.safeParse(input);
  return result.success ? result.data : refuse(400, z.prettifyError(result.error));
}

async function body<Shape>(c: Context<Env>, schema: z.ZodType<Shape>): Promise<Shape> {
  if (!c.req.header("content-type")?.includes("application/json")) refuse(415, "Expected application/json");
  return parse(schema, await c.req.json().catch(() => refuse(400, "The body is not JSON")));
}

/** Keeps only what `fields=` asks for. A field that is a function is worked out only then. */
function select(c: Context<Env>, view: object): object {
  const fields = c.req.query("fields")?.split(",");
  const asked = Object.entries(view).filter(([key]) => fields?.includes(key) ?? true);
  return Object.fromEntries(asked.map(([key, value]) => [key, typeof value === "function" ? value() : value]));
}
