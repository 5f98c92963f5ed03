// JSON as text. JSON.parse rounds a number that has over 15 digits, such as a 64-bit id, to another.

const STRING = String.raw`"[^"\\]*(?:\\.[^"\\]*)*"`;

const digitsOf = (number: string): string => number.replace(/e.*|[-.]/gi, "").replace(/^0+|0+$/g, "");

export function hasLongNumber(json: string): boolean {
  const numbers = json.replace(new RegExp(STRING, "g"), "").match(/\d[\d.]*(e[-+]?\d+)?/gi) ?? [];
  return numbers.some((number) => digitsOf(number) !== digitsOf(String(Number(number))));
}

/** Valid JSON that is to be sent with its numbers as they were typed. */
export class JsonText {
  readonly text: string;
  readonly value: unknown;

  constructor(typed: string) {
    this.value = JSON.parse(typed);
    this.text = typed.replace(new RegExp(String.raw`(${STRING})|\s+`, "g"), "$1");
  }
}
