/** Every control character but a tab and a line's end. With them a text can clear the screen, or retitle the window. */
const CONTROL = /(?![\t\n]|\r\n)\p{Cc}/gu;

/** Spells out control characters as JSON does, so that JSON stays valid. */
export function printable(text: string): string {
  return text.replace(CONTROL, (control) => `\\u${control.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/** For what Pulumi prints. We cannot tell where that goes, and Pulumi makes an escape sequence of "<{%…%}>". */
export function printableByPulumi(text: string): string {
  return printable(text).replaceAll("<{%", "<{\\u0025");
}
