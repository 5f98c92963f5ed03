// Pulumi shows what a provider prints under the stack. What goes to the engine's log with a URN is shown under its resource,
// and a warning counts as one.
import { printableByPulumi } from "../../src/base/printable";
import { labelOf, type Meta } from "./state";

export class Diagnostics {
  private sent = Promise.resolve();
  private sdk?: Promise<typeof import("@pulumi/pulumi")>;

  /** The engine gives a plugin its address as the last argument. */
  constructor(private readonly engineAddress: string) {}

  /** A line about a resource starts with its label, and then with "warning: " if it is one. */
  print(line: string, about?: Meta): void {
    const text = printableByPulumi(line);
    if (!about) return console.log(text);
    const label = printableByPulumi(`${labelOf(about)}: `);
    const isWarning = text.startsWith(`${label}warning: `);
    const message = isWarning ? label + text.slice(`${label}warning: `.length) : text;
    this.sent = this.sent.then(async () => {
      const { log, DependencyResource } = await (this.sdk ??= this.connect());
      await log[isWarning ? "warn" : "info"](message, new DependencyResource(urnOf(about)));
    });
  }

  /** Wait for this before a call returns: after the last one, the engine ends the provider. */
  flush(): Promise<void> {
    return this.sent;
  }

  private async connect(): Promise<typeof import("@pulumi/pulumi")> {
    const pulumi = await import("@pulumi/pulumi");
    pulumi.runtime.resetOptions(pulumi.getProject(), pulumi.getStack(), 0, this.engineAddress, "", false, "");
    return pulumi;
  }
}

function urnOf({ stack, fullName = stack, urn }: Meta): string {
  const [name, project] = fullName.split("/").reverse();
  return `urn:pulumi:${name}::${project}::${urn}`;
}
