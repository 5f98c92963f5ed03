import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import ts from "typescript";
import { describe, expect, test as plainTest } from "vitest";
import { test, type World } from "../../support/direct";
import { startProject } from "../../support/engine";
import { cleanEnv, root } from "../../support/project";
import { BUCKET, S3, VM } from "../../support/raw-nubes";
import { resource, SECRET, SHAPES, stateOf } from "./import-states";
import { cli } from "./support";

type Cloud = Pick<World, "cloud">;

const run = ({ cloud }: Cloud, args: string[], cwd?: string) =>
  cli(["import", ...args], { cwd, env: { ...cleanEnv(), ...cloud.env } });
const runOn = (world: World, state: string) => run(world, ["--state", "state"], world.code({ state }));
const writesTo = ({ cloud }: Cloud) => cloud.requests.filter(({ method }) => method !== "GET");

const GROUPED = {
  clusterConfiguration: { cpu: 2000 },
  accessConfiguration: { masterAccessList: ["10.1.0.0/16"] },
  postgresConfiguration: { version: "16", poolerMaster: true },
  autoscaleConfiguration: { enabled: true, quota: 200 },
  postgresConf: { max_connections: 250 },
  mtlsConfiguration: { type: "auto" },
};
const FLAT = {
  resourceCPU: 2000,
  appVersion: "16",
  allowNoSSL: true,
  jsonParameters: { work_mem: "8MB", db_password: SECRET },
};

async function seedShop({ cloud }: Cloud, isFlat = false) {
  const { nubes } = cloud.control;
  const { uid: storage } = await nubes.seed({ name: "files", serviceId: S3 });
  const { uid: bucket } = await nubes.seed({
    name: "Uploads bucket",
    serviceId: BUCKET,
    params: { s3UserUid: storage, bucketName: "uploads", readAll: true },
  });
  const { uid: pg } = await nubes.seed({
    name: "shop-db",
    params: isFlat ? { ...FLAT, s3Uid: storage } : { ...GROUPED, backupConfiguration: { s3Uid: storage } },
    users: { shop_owner: "ddl_user", reader: "app_user" },
    databases: { shop_db: "shop_owner" },
  });
  return { pg, storage, bucket };
}

const PROGRAM = `const filesStorage = new nubes.Instance("files", { name: "files", adopt: true, serviceId: 12 });

new nubes.S3Bucket("uploads", {
  name: "uploads",
  instanceName: "Uploads bucket",
  adopt: true,
  storageId: filesStorage.id,
  readAll: true,
});

const shopDbPostgres = new nubes.Postgres("shop-db", {
  name: "shop-db",
  adopt: true,
  realm: "k8s-3-sandbox-nubes-ru",
  version: "16",
  cpuMillis: 2000,
  pooler: true,
  access: { allow: ["10.1.0.0/16"] },
  backup: { storageId: filesStorage.id },
  autoscale: { quotaGb: 200 },
  parameters: { max_connections: 250 },
});
const shopOwnerUser = new nubes.PostgresUser("shop_owner", {
  instanceId: shopDbPostgres.id,
  name: "shop_owner",
  adopt: true,
});
new nubes.PostgresUser("reader", {
  instanceId: shopDbPostgres.id,
  name: "reader",
  adopt: true,
  role: "app_user",
});
new nubes.PostgresDatabase("shop_db", {
  instanceId: shopDbPostgres.id,
  name: "shop_db",
  adopt: true,
  owner: shopOwnerUser.name,
});
`;

plainTest.for(["grouped", "flat"])(
  "the program for a %s account type-checks, writes nothing, settles, and loses nothing on destroy",
  async (shape) => {
    const world = await startProject({}, ...(shape === "flat" ? ["flat-catalogue"] : []));
    const { project, cloud } = world;
    const { storage } = await seedShop(world, shape === "flat");
    for (const name of ["class", '1С: "склад"\\', "a::b", "a-b", "数据", "${nubes}"]) {
      const { uid } = await cloud.control.nubes.seed({ name, serviceId: S3, params: { displayName: "x1" } });
      const params = {
        s3UserUid: uid,
        bucketName: `b${cloud.control.nubes.held().length}x`,
        maxSize: "1024",
        placement: "COLD",
      };
      await cloud.control.nubes.seed({ name: params.bucketName, serviceId: BUCKET, params });
    }
    await cloud.control.nubes.seed({
      name: "short",
      serviceId: BUCKET,
      params: { s3UserUid: storage, bucketName: "b" },
    });
    await cloud.control.nubes.seed({ name: "vm", serviceId: VM, params: { cpu: 4, image: "debian-12" } });
    const before = cloud.control.nubes.held();

    expect(await run(world, ["--out", "main.ts"], project.dir)).toMatchObject({ exitCode: 0, stdout: "" });
    const file = join(project.dir, "main.ts");
    const text = readFileSync(file, "utf8");
    expect(text.match(/new nubes\./g)).toHaveLength(before.length + 3);
    expect(text).not.toContain(SECRET);
    const options = { strict: true, noUnusedLocals: true, skipLibCheck: true, module: ts.ModuleKind.Node16, types: [] };
    const program = ts.createProgram([file], options);
    expect(
      ts.getPreEmitDiagnostics(program, program.getSourceFile(file)).map(({ messageText }) => messageText),
    ).toEqual([]);
    project.write({ "index.js": ts.transpile(text, { module: ts.ModuleKind.CommonJS }) });

    await project.run("config", "set", "nubes:onDelete", "delete");
    expect(await project.run("up", "--yes")).not.toMatch(/will change/);
    await project.run("preview", "--refresh", "--expect-no-changes");
    const again = await cli(["import", "--stack", "test"], { cwd: project.dir, env: project.env });
    expect(again.stderr).toMatch(/"shop-db": a Pulumi stack already owns[^]*nothing to adopt/);
    await project.destroy();
    expect(writesTo(world)).toEqual([]);
    expect(cloud.control.nubes.held()).toEqual(before);
  },
);

describe.concurrent("pulumi-sless import", () => {
  test("takes a state's objects with their live settings, and gives the command that makes Terraform forget them", async ({
    world,
  }) => {
    const ids = await seedShop(world);
    await world.cloud.control.nubes.seed({ name: "not-in-state", serviceId: S3, params: { displayName: "x1" } });
    const { stdout, stderr, exitCode } = await runOn(world, `\uFEFF${SHAPES.grouped(ids)}\r\n`);
    expect([exitCode, stdout.slice(stdout.indexOf("const"))]).toEqual([0, PROGRAM.trimEnd()]);
    expect(stderr).toMatch(/mtls_access of the user "reader"[^]*mtlsConfiguration\.type of "shop-db"/);

    const command = stderr.slice(stderr.indexOf("terraform state rm")).replace("terraform state rm", "printf '%s\\n'");
    expect((await execa("sh", ["-c", command], { lines: true })).stdout.sort()).toEqual([
      "module.data.nubes_postgres_database.shop",
      "nubes_postgres.main",
      `nubes_postgres_user.all["it's"]`,
      "nubes_postgres_user.all[1]",
      "nubes_s3.files",
      "nubes_s3bucket.uploads",
    ]);
    expect((await run(world, [])).stdout).toContain('"not-in-state"');
    expect(writesTo(world)).toEqual([]);
  });

  test.for([
    ["flat", 5],
    ["hand-written", 2],
  ] as const)("reads a %s state, from standard input too", async ([shape, count], { world }) => {
    world.cloud.control.inject("flat-catalogue");
    const ids = await seedShop(world, true);
    const { stdout, all } = await execa(join(root, "dist/src/tools/cli/main.js"), ["import", "--state", "-"], {
      input: SHAPES[shape](ids),
      env: { ...cleanEnv(), ...world.cloud.env },
      all: true,
    });
    expect(stdout.match(/new nubes\./g)).toHaveLength(count);
    for (const line of [
      'name: "shop-db"',
      "cpuMillis: 2000",
      "sslRequired: false",
      'parameters: { work_mem: "8MB" }',
      `backup: { storageId: "${ids.storage}" }`,
    ]) {
      expect(stdout).toContain(line);
    }
    expect(stdout).not.toMatch(/memoryMb|maxSizeBytes|"delete"/);
    expect(all).toContain('parameters.db_password of "shop-db": it may hold a secret');
    expect(all).not.toContain(SECRET);
  });

  test("leaves out, each with its reason, what adoption would change or fail on", async ({ world }) => {
    const { nubes } = world.cloud.control;
    const storage = async (name: string, more = {}) =>
      (await nubes.seed({ name, serviceId: S3, params: { displayName: "x1" }, ...more })).uid;
    const { id: owned } = await world.stack.up("nubes.Instance box", { serviceId: S3, params: { displayName: "x1" } });
    const { uid: pg } = await nubes.seed({ name: "shared", users: { app: "ddl_user" }, databases: { shop: "app" } });
    await storage("TWIN");
    const instances = {
      owned,
      asleep: await storage("asleep", { suspended: true }),
      shell: await world.nubes.shell(S3, "shell"),
      twin: await storage("twin "),
      gone: "11111111-2222-3333-4444-555555555555",
    };
    const { stdout, stderr, exitCode } = await runOn(
      world,
      stateOf(
        ...Object.entries(instances).map(([name, id]) => resource("nubes_s3", name, { id })),
        resource("nubes_postgres", "shared", { id: pg }, { mode: "data" }),
        resource("nubes_postgres_database", "shop", { postgres_id: pg, db_name: "shop" }),
        resource("nubes_postgres_user", "dropped", { postgres_id: pg, username: "dropped" }),
        resource("nubes_postgres_backup", "nightly", { id: pg, postgres_id: pg }),
        resource("sless_function", "api", { name: "api", env_vars: { KEY: SECRET } }),
        resource("random_password", "one", { result: SECRET }),
      ),
    );
    for (const reason of [
      /nubes_s3\.owned: a Pulumi stack already owns/,
      /nubes_s3\.asleep: .*would resume it/,
      /nubes_s3\.shell: .*never created/,
      /nubes_s3\.twin: .*does not single out/,
      /nubes_s3\.gone: .*is gone/,
      /nubes_postgres_user\.dropped: .*no longer has it/,
      /nubes_postgres_backup\.nightly: .*no such resource/,
      /sless_function\.api: .*uploads its code/,
      /random_password\.one: .*another provider/,
      /state rm nubes_postgres_database\.shop$/,
    ]) {
      expect(stderr).toMatch(reason);
    }
    expect([exitCode, stdout.match(/new nubes\.\w+/g)]).toEqual([0, ["new nubes.PostgresDatabase"]]);
    expect(stdout).toMatch(RegExp(`instanceId: "${pg}",[^]*owner: "app"`));
    expect(stdout).toMatch(/\/\/ new sless\.Function\("api", \{[^]*wrapper: false,[^]*"KEY": …/);
  });

  test("fails for an instance that it cannot read, and writes the rest", async ({ world }) => {
    const { pg } = await seedShop(world);
    const reply = { status: 400, body: { TITLE: "Bad Request" } };
    world.cloud.control.inject({ id: "unreadable", intercept: [{ api: "nubes", path: RegExp(pg), reply }] });
    const { stdout, stderr, exitCode } = await run(world, []);
    expect([exitCode, stdout.match(/new nubes\./g)?.length]).toEqual([1, 2]);
    expect(stderr).toMatch(/"shop-db": it could not be read: .*400[^]*program is incomplete/);
  });

  test("overwrites no file, and refuses what is no state without quoting it", async ({ world }) => {
    const dir = world.code({ "index.ts": "mine", broken: `{"password": ${SECRET}}`, empty: "", old: '{"version":3}' });
    for (const [args, message] of [
      [["--out", "index.ts"], /index\.ts exists/],
      [["--state", "broken"], /broken is not a JSON object/],
      [["--state", "empty"], /is empty[^]*terraform state pull/],
      [["--state", "old"], /format 4/],
      [["--state", "none"], /no such file/],
      [["--out", "new.ts"], /nothing to adopt/],
    ] as const) {
      const { exitCode, all } = await run(world, [...args], dir);
      expect([exitCode, all.includes(SECRET)]).toEqual([1, false]);
      expect(all).toMatch(message);
    }
    expect([readFileSync(join(dir, "index.ts"), "utf8"), existsSync(join(dir, "new.ts"))]).toEqual(["mine", false]);
    const { all } = await cli(["import"], { env: { ...cleanEnv(), NUBES_API_TOKEN: "t" } });
    expect(all).toContain("Set NUBES_TOKEN to the same value");
  });
});
