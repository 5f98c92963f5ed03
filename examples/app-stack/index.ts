import * as pulumi from "@pulumi/pulumi";
import { DatabaseLogin, HttpFunction, Migrations } from "pulumi-sless";

const data = new pulumi.StackReference(`${pulumi.getOrganization()}/shop-data/${pulumi.getStack()}`);

const schema = new Migrations("schema", { database: data.getOutput("owner"), dir: "./migrations" });
const app = new DatabaseLogin("app", { database: schema, access: "write" });
const api = new HttpFunction("api", { sourceDir: "./api", link: { db: app } });
const mirror = new HttpFunction("mirror", { sourceDir: "./api", link: { db: data.getOutput("reader") } });

export const url = api.url;
export const readOnlyUrl = mirror.url;
