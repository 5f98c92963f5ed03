import type * as pulumi from "@pulumi/pulumi";
import * as sless from "../../providers/sless";
import type { Component } from "./component";
import { connectionVariables } from "./connection";
import type { Owner } from "./connection-component";
import { withLinks } from "./linked-function";

/** Makes the function that holds the app and its own tool, and the job that runs that. */
export function runMigrationCommand(
  component: Component,
  name: string,
  args: sless.FunctionArgs,
  database: Owner,
): { fn: sless.Function; job: sless.Job; version: pulumi.Output<string> } {
  const given: sless.FunctionArgs = { ...args, task: "migrations" };
  const variables = withLinks(component, given, {
    db: { linkVariables: (context) => connectionVariables(database, context) },
  });
  const fn = new sless.Function(
    name,
    { ...given, ...variables },
    component.childOptions((argument) => (argument in args ? argument : undefined)),
  );
  const { onDelete, timeouts, endpoint, namespace } = args;
  const rerunOn = [fn.artifact.hash, database.origin.generation];
  const job = new sless.Job(
    name,
    { name: args.name, onDelete, timeouts, endpoint, namespace, function: fn.name, rerunOn },
    component.asParent,
  );
  return { fn, job, version: fn.artifact.hash };
}
