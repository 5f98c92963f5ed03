import * as pulumi from "@pulumi/pulumi";
import fc from "fast-check";
import { Client } from "pg";
import { expect, test } from "vitest";
import { connectionUrl } from "../../components/app/connection";
import { linkEnv } from "../../components/app/link";
import { authorityFor } from "../support/certificates";

const db = { host: "pg.internal", port: 5432, database: "shop", user: "owner", password: "p@ss/word" };
const valueOf = (input: unknown) => new Promise<any>((resolve) => pulumi.output(input).apply(resolve));

test("the key db sets its own six variables and those that drivers read by default, all secret", async () => {
  const env = linkEnv({ db }, { runtime: "nodejs20" });
  const url = "postgresql://owner:p%40ss%2Fword@pg.internal:5432/shop?sslmode=no-verify&ssl=true";
  expect(await valueOf(env)).toEqual({
    ...{ DB_URL: url, DB_HOST: "pg.internal", DB_PORT: "5432", DB_NAME: "shop", DB_USER: "owner" },
    ...{ DATABASE_URL: url, PGHOST: "pg.internal", PGPORT: "5432", PGDATABASE: "shop", PGUSER: "owner" },
    ...{ DB_PASSWORD: "p@ss/word", PGPASSWORD: "p@ss/word", PGSSLMODE: "no-verify" },
  });
  expect(await Promise.all(Object.values(env).map(pulumi.isSecret))).not.toContain(false);
});

test.each(["python3.11", "go1.21"])("%s gets the standard TLS mode", async (runtime) => {
  expect(await valueOf(linkEnv({ db }, { runtime }))).toMatchObject({
    PGSSLMODE: "require",
    DATABASE_URL: expect.stringMatching(/\/shop\?sslmode=require$/),
  });
});

test("without the wrapper, no variable names the file that it would have written", async () => {
  const { ca } = await authorityFor("pg.internal");
  const env = await valueOf(linkEnv({ db: { ...db, ca } }, { runtime: "nodejs20", wrapper: false }));
  expect(env).toMatchObject({ PGSSLROOTCERT: "", DATABASE_URL: expect.stringMatching(/\?sslmode=verify-full$/) });
});

test("with no runtime there is no PGSSLMODE, since no value suits every driver", () => {
  expect(linkEnv({ db })).not.toHaveProperty("PGSSLMODE");
});

test.each(["salesStats", "sales-stats", "SALES_STATS"])("the key %s sets only SALES_STATS_*", (key) => {
  const suffixes = ["URL", "HOST", "PORT", "NAME", "USER", "PASSWORD"];
  expect(Object.keys(linkEnv({ [key]: db }))).toEqual(suffixes.map((suffix) => `SALES_STATS_${suffix}`));
});

test.each([
  [{ db, database: db }, 'The links "db" and "database" both set DATABASE_URL'],
  [{ отчёты: db }, 'The link "отчёты" cannot start a variable\'s name'],
  [{ db: undefined }, 'The link "db" is not a Database or Migrations'],
  [[db], "Write link: { db }"],
])("bad links %# are refused", (links: any, message) => {
  expect(() => linkEnv(links)).toThrow(message);
});

test("any user and password come back out of the URL", () => {
  const text = fc.oneof(fc.string({ minLength: 1 }), fc.string({ unit: "grapheme", minLength: 1 }));
  fc.assert(
    fc.property(text, text, (user, password) => {
      for (const runtime of [undefined, "nodejs20"]) {
        const client = new Client(connectionUrl({ ...db, user, password }, runtime));
        expect([client.user, client.password, client.host, client.database]).toEqual([user, password, db.host, "shop"]);
      }
    }),
    { seed: 7 },
  );
  expect(connectionUrl({ ...db, password: "a:+&=,;!b" }, "python3.11")).toContain("//owner:a:+&=,;!b@pg.internal:");
});
