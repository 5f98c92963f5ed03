import { existsSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { Problem } from "../../../base/problem";
import { settingsVerb, type Verb } from "../shared/flags";
import { quoteForShell } from "../shared/paths";
import { say, write } from "../shared/terminal";

export const importVerb: Verb = settingsVerb("import")
  .summary("write a program that adopts what exists in Nubes")
  .description(
    "Writes a TypeScript program that adopts the Nubes objects of a Terraform state, or without one, every running " +
      "instance of the account. It leaves out what --stack owns. Settings come from the live API. It only reads, and " +
      "overwrites no file.",
  )
  .option("--state <file>", "a Terraform state, or - for standard input")
  .option("--out <file>", "where to write the program (default: standard output)")
  .action(async ({ out, ...flags }) => {
    if (out !== undefined && existsSync(out)) {
      throw new Problem(`${out} exists, and import overwrites no file.`, {
        next: "Remove it, or give --out another name.",
      });
    }
    const { adoptingProgram } = await import("../import/index.js");
    const { program, count, notes } = await adoptingProgram(flags);

    if (out === undefined) write(process.stdout, program);
    else await writeFile(out, program, { flag: "wx" });
    say(
      `Wrote ${count} resource${count === 1 ? "" : "s"} to ${out ?? "standard output"}. Next: pulumi preview, then pulumi up.`,
    );
    if (notes.adopted.length > 0) {
      const addresses = [...new Set(notes.adopted)].map(quoteForShell);
      say(
        `After that, have Terraform forget them, and take them out of its .tf files:\n  terraform state rm ${addresses.join(" \\\n    ")}`,
      );
    }
    if (notes.isIncomplete)
      throw new Problem("the program is incomplete: it lacks what could not be read, as listed above.");
  });
