import * as pulumi from "@pulumi/pulumi";
import { Database, DatabaseLogin } from "pulumi-sless";

const db = new Database("shop");
const reports = new DatabaseLogin("reports", {
  database: db,
  access: "read",
  version: new pulumi.Config().getNumber("reportsVersion") ?? 1,
  keepPrevious: true,
});

export const owner = db.connection;
export const reader = reports.connection;
