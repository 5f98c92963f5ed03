import { Command } from "@commander-js/extra-typings";
import type { Verb } from "../../shared/flags";
import { down } from "./down";
import { ls } from "./ls";
import { sweep } from "./sweep";
import { up } from "./up";

const NOTES = `
These verbs touch only stacks with the tag sless:environment, which env up and
createEnvironment set. One that you rename, or deploy with plain pulumi up, stops
being an environment. Remove its tag sless:expires, and sweep leaves it alone.

A name may be organisation/name. down and sweep do not run the program, so any
branch will do. ls and sweep go on past a failure, and then exit with 1.

--json prints { name, expires, outputs } for up, { name, destroyed } for down,
[{ name, expires, expired }] for ls, and [{ name, expires, destroyed }] for sweep.`;

export const env: Verb = new Command("env")
  .description("manage expiring environments on the real services")
  .addCommand(up)
  .addCommand(down)
  .addCommand(ls)
  .addCommand(sweep)
  .addHelpText("after", NOTES);
