// The smallest app of each framework that docs/builds.md has a recipe for, and one that loads TypeScript by path.
const json = JSON.stringify;
const inFolder = (dir: string, files: Record<string, string>) =>
  Object.fromEntries(Object.entries(files).map(([path, text]) => [`${dir}/${path}`, text]));

export const NEST = inFolder("nest", {
  ".gitignore": "dist",
  "package.json": json({
    scripts: { build: "nest build", start: "nest start" },
    dependencies: {
      ...Object.fromEntries(["common", "core", "platform-express"].map((name) => [`@nestjs/${name}`, "11.2.14"])),
      "reflect-metadata": "0.2.2",
      rxjs: "7.8.2",
    },
    devDependencies: { "@nestjs/cli": "11.0.13", "@types/node": "20.19.0", typescript: "5.9.3" },
  }),
  "tsconfig.json": json({
    compilerOptions: {
      ...{ module: "commonjs", target: "es2022", outDir: "dist", skipLibCheck: true },
      ...{ experimentalDecorators: true, emitDecoratorMetadata: true },
    },
  }),
  "src/main.ts": `import { Controller, Get, Injectable, Module } from "@nestjs/common";
import { NestFactory } from "@nestjs/core";
@Injectable() class Greeter { text = "injected by type"; }
@Controller() class Home { constructor(private greeter: Greeter) {} @Get() get() { return [this.greeter.text]; } }
@Module({ controllers: [Home], providers: [Greeter] }) class App {}
NestFactory.create(App).then((app) => app.listen(process.env.PORT, "127.0.0.1"));`,
});

export const NEXT = inFolder("next", {
  ".gitignore": ".next",
  "package.json": json({
    scripts: { build: "next build" },
    dependencies: { next: "16.5.3", pg: "8.16.3", react: "19.2.0", "react-dom": "19.2.0" },
  }),
  "app/layout.js": "export default ({ children }) => <html><body>{children}</body></html>;",
  "app/page.js": `import { Pool } from "pg";
export const dynamic = "force-dynamic";
const pool = new Pool();
export default async () => <h1>{(await pool.query("SELECT text FROM notes")).rows[0].text}</h1>;`,
});

export const PRISMA = inFolder("prisma", {
  ".gitignore": "generated",
  "package.json": json({
    dependencies: { "@prisma/adapter-pg": "7.10.1", "@prisma/client": "7.10.1" },
    devDependencies: { prisma: "7.10.1" },
  }),
  "prisma/schema.prisma": `generator client {
  provider = "prisma-client"
  output   = "../generated"
}
datasource db {
  provider = "postgresql"
}
model notes {
  text String @id
}`,
  "handler.ts": `import { PrismaPg } from "@prisma/adapter-pg";
import { PrismaClient } from "./generated/client";
const prisma = new PrismaClient({ adapter: new PrismaPg({ connectionString: process.env.DATABASE_URL }) });
export const handle = () => prisma.notes.findMany();`,
});

export const BY_PATH = inFolder("api", {
  "package.json": json({
    dependencies: { "@fastify/autoload": "6.5.0", fastify: "5.6.1", pg: "8.16.3", typeorm: "0.3.27" },
    scripts: { postinstall: "echo installed > note.txt", prepare: "husky" },
    devDependencies: { husky: "9.1.7" },
  }),
  "source.ts": `import { DataSource } from "typeorm";
export const source = new DataSource({ type: "postgres", url: process.env.DATABASE_URL, migrations: [__dirname + "/migrations/*.ts"] }).initialize();`,
  "migrations/1700000000000-tags.ts": `import type { QueryRunner } from "typeorm";
export class Tags1700000000000 { up(runner: QueryRunner) { return runner.query("CREATE TABLE tags AS SELECT 'tea' AS name"); } }`,
  "migrate.ts": `import { source } from "./source";
export const handle = async () => (await (await source).runMigrations()).map(({ name }) => name);`,
  "routes/tags.ts": `import { readFileSync } from "node:fs";
import { source } from "../source";
export default async (app: any) => app.get("/tags", async () => [...(await (await source).query("TABLE tags")), readFileSync("note.txt", "utf8")]);`,
  "handler.ts": `import autoload from "@fastify/autoload";
import fastify from "fastify";
export default fastify().register(autoload, { dir: __dirname + "/routes" });`,
});
