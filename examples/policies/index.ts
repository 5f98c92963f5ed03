import { PolicyPack, validateResourceOfType } from "@pulumi/policy";
import { HttpFunction, nubes, sless } from "pulumi-sless";

const PUBLIC = 'Anyone could call it. Use an HttpFunction with access: "linked".';

new PolicyPack("sless", {
  enforcementLevel: "mandatory",
  policies: [
    {
      name: "backups-required",
      description: "Every PostgreSQL instance is backed up.",
      validateResource: validateResourceOfType(nubes.Postgres, ({ backup }, { props }, report) => {
        if (backup === false) report("Remove backup: false.");
        // An adopted instance keeps what it has, which may be nothing.
        else if (!props.defaultStorage && !props.backup?.storageId) report("Set backup: true.");
      }),
    },
    {
      name: "no-public-function",
      description: "Every URL needs a token.",
      validateResource: [
        validateResourceOfType(HttpFunction, ({ access }, _resource, report) => {
          if (access !== "linked") report(PUBLIC);
        }),
        validateResourceOfType(sless.Service, (_args, _resource, report) => report(PUBLIC)),
        validateResourceOfType(sless.Trigger, ({ type }, { urn }, report) => {
          if (type === "http" && !urn.includes("sless:index:HttpFunction$")) report(PUBLIC);
        }),
      ],
    },
  ],
});
