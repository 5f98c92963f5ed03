/** What the user is told besides the program. */
export class Notes {
  /** The addresses of the state's objects that the program adopts. */
  readonly adopted: string[] = [];
  /** Something could not be read, so the program may lack what it should have. */
  isIncomplete = false;
  private readonly leftOut: string[] = [];
  private readonly skippedSettings: string[] = [];

  leaveOut(what: string, reason: string): void {
    this.leftOut.push(`${what}: ${reason}`);
  }

  skipSetting(holder: string, setting: string, reason: string): void {
    this.skippedSettings.push(`${setting} of ${holder}: ${reason}`);
  }

  toString(): string {
    const section = (heading: string, lines: string[]): string[] =>
      // A name may hold a line break, or a terminal's escape codes.
      lines.length > 0 ? [heading, ...lines.map((line) => `  - ${line.replace(/\p{Cc}+\s*/gu, " ")}`), ""] : [];
    return [
      ...section("Left out:", this.leftOut),
      ...section("Settings that the program does not carry. Nubes keeps them as they are:", this.skippedSettings),
    ].join("\n");
  }
}
