import { Command } from "@commander-js/extra-typings";
import type { Verb } from "../../shared/flags";
import { check } from "./check";

export const platform: Verb = new Command("platform")
  .description("look at a Kubernetes cluster, as its admin")
  .addCommand(check);
