// Links to functions, services and buckets, and private functions, through the real engine.
import { GetObjectCommand, ListObjectsV2Command, PutObjectCommand, S3Client } from "@aws-sdk/client-s3";
import { expect, test } from "vitest";
import { expectSettled, startProject } from "../support/engine";

const files = {
  "mailer/handler.js": `exports.handle = () => (console.log("mailer ran"), "sent");`,
  "api/handler.js": `exports.handle = async () => {
    const { MAILER_URL, MAILER_TOKEN, ...env } = process.env;
    const reply = await fetch(MAILER_URL, { headers: MAILER_TOKEN ? { authorization: "Bearer " + MAILER_TOKEN } : {} });
    return { mailer: await reply.json(), hasToken: MAILER_TOKEN !== undefined, env };
  };`,
  "go/handler.go": "package main",
};
const pair = (args: string) => `
const mailer = new HttpFunction("mailer", { sourceDir: "mailer", ${args} });
const api = new HttpFunction("api", { sourceDir: "api", link: { mailer } });
module.exports = { mailer: mailer.url, token: mailer.token, api: api.url };`;
const json = async (url: string): Promise<any> => (await fetch(url)).json();

test("a function turns private with a build, keeps its token, and turns public again", async () => {
  const { project, cloud, count } = await startProject({ program: pair(""), files, timing: { podStartMs: 1000 } });
  await project.up();
  const { mailer, api } = await project.outputs();
  expect(await json(api)).toMatchObject({ mailer: "sent", hasToken: false });

  project.setProgram(pair('access: "linked"'));
  const printed = await project.run("up", "--yes", "--diff");
  expect([(await fetch(mailer)).status, count("build")]).toEqual([401, 3]);
  expect(await json(api)).toMatchObject({ mailer: "sent", hasToken: true });
  const { token } = await project.outputs();
  expect(token).toMatch(/^[\w-]{43}$/);
  expect(printed + JSON.stringify(await project.state())).not.toContain(token);
  await expectSettled(project, cloud);

  project.write({ "mailer/handler.js": `exports.handle = () => "sent again";` });
  project.setProgram(pair('access: "linked", probe: { expectStatus: 200, expectBody: "again" }, memoryMb: 256'));
  await project.up("--refresh");
  expect([(await project.outputs()).token, (await fetch(mailer)).status]).toEqual([token, 401]);

  project.setProgram(pair('access: "public"'));
  await project.up();
  expect([await json(mailer), (await json(api)).hasToken]).toEqual(["sent again", false]);
  await project.destroy();
});

test("a build that fails leaves the old pod public, and the up fails until one succeeds", async () => {
  const { project, cloud } = await startProject({ program: pair(""), files });
  await project.up();
  cloud.control.inject("registry-504");
  project.setProgram(pair('access: "linked"'));
  expect(await project.fails("up", "--yes", "--skip-preview")).toContain("failed");
  await project.up();
  expect((await fetch((await project.outputs()).mailer)).status).toBe(401);
});

test("what cannot be made private is refused in preview", async () => {
  const { project } = await startProject({ files });
  const fn = (args: string) =>
    `const fn = new HttpFunction("mailer", { sourceDir: "mailer", access: "linked", ${args} });`;
  for (const [program, message] of [
    [fn('sourceDir: "go"'), "needs a Node or Python function"],
    [fn("probe: false"), 'cannot be false with access: "linked"'],
    [
      fn("") + `new sless.Trigger("tick", { function: fn.function, type: "cron", schedule: "* * * * *" });`,
      "a schedule has no token",
    ],
  ]) {
    project.setProgram(program);
    expect(await project.fails("preview")).toContain(message);
  }
});

test("where the proxy drops the status, a private function lets nobody in, and up fails", async () => {
  const program = `new HttpFunction("mailer", { name: "mailer", sourceDir: "mailer", access: "linked", timeouts: { create: "15s" } });`;
  const { project, cloud, sless } = await startProject({ program, files }, "A24-status");
  expect(await project.fails("up", "--yes", "--skip-preview")).toContain("its 401 reaches the caller as a 200");
  const reply = await fetch(`${cloud.env.SLESS_ENDPOINT}/fn/${sless.namespace}/mailer`, { method: "POST", body: "{}" });
  expect(await reply.text()).toMatch(/unauthorized|is private/);
});

test("a service, a bucket and a class of the user's own link, and the bucket works with a real S3 client", async () => {
  const program = (options: string) => `
    const storage = new nubes.Instance("storage", { serviceId: 12, params: { displayName: "team" } });
    const bucket = new nubes.S3Bucket("uploads", { storageId: storage.id, onDelete: "delete", ${options} });
    class Stripe { key = pulumi.secret("sk_test"); linkVariables({ prefix }) { return { [prefix + "_KEY"]: this.key }; } }
    const link = {
      mailer: new sless.Service("mailer", { sourceDir: "mailer" }),
      files: bucket.withKeys({ accessKeyId: "OURKEY\\n", secretAccessKey: "our secret/key+" }),
      open: new nubes.S3Bucket("open", { storageId: storage.id, readAll: true }),
      payments: new Stripe(),
    };
    exports.api = new HttpFunction("api", { sourceDir: "api", link }).url;`;
  const { project } = await startProject({ program: program(""), files });
  await project.up();
  expect(JSON.stringify(await project.state())).not.toMatch(/OURKEY|our secret|sk_test/);
  const { mailer, env } = await json((await project.outputs()).api);
  expect([mailer, env.PAYMENTS_KEY]).toEqual(["sent", "sk_test"]);
  expect(
    Object.keys(env)
      .filter((name) => name.startsWith("OPEN_"))
      .sort(),
  ).toEqual(["OPEN_BUCKET", "OPEN_ENDPOINT"]);

  const s3 = (secretAccessKey = env.FILES_SECRET_ACCESS_KEY) =>
    new S3Client({
      endpoint: env.FILES_ENDPOINT,
      region: "ru-msk",
      forcePathStyle: true,
      credentials: { accessKeyId: env.FILES_ACCESS_KEY_ID, secretAccessKey },
    });
  const [Key, Body] = ["отчёт за 2026/a+b.bin", Buffer.alloc(300_000, 200)];
  for (const Bucket of [env.FILES_BUCKET, env.OPEN_BUCKET])
    await s3().send(new PutObjectCommand({ Bucket, Key, Body }));
  const get = new GetObjectCommand({ Bucket: env.FILES_BUCKET, Key });
  expect(Buffer.from(await (await s3().send(get)).Body!.transformToByteArray()).equals(Body)).toBe(true);
  await expect(s3("a wrong secret").send(get)).rejects.toMatchObject({ name: "SignatureDoesNotMatch" });
  const anonymous = async (path: string) => (await fetch(`${env.OPEN_ENDPOINT}/${path}`, { method: "HEAD" })).status;
  const path = Key.split("/").map(encodeURIComponent).join("/");
  expect([await anonymous(`${env.OPEN_BUCKET}/${path}`), await anonymous(`${env.FILES_BUCKET}/${path}`)]).toEqual([
    200, 403,
  ]);

  await project.destroy();
  await project.up();
  expect((await s3().send(new ListObjectsV2Command({ Bucket: env.FILES_BUCKET }))).KeyCount).toBe(0);
});
