import { isJson, type Json } from "../../../clients/nubes/wire";

export interface Declaration {
  /** The class, within `nubes`. */
  type: string;
  /** What its variable's name ends in. */
  noun: string;
  /** Its name in the program: the first of these that is free. */
  names: string[];
  args: Json;
  /** A blank line goes before it. */
  startsGroup?: boolean;
}

/** An output of another resource, which must be declared earlier. */
export class Reference {
  constructor(
    readonly to: Declaration,
    readonly output: "id" | "name",
  ) {}
}

const WIDTH = 100;

const HEAD = `import { nubes } from "pulumi-sless";

// These resources adopt objects that already exist, and \`pulumi destroy\` leaves them all in place.
// A setting that is not given here stays as it is in Nubes.
`;

export function writeProgram(declarations: Declaration[]): string {
  const referenced = new Set(declarations.flatMap(({ args }) => referencesIn(args)));
  const variables = new Map<Declaration, string>();
  const taken = new Set<string>();
  const claim = (scope: string, candidates: string[], separator: string): string => {
    const isFree = (name: string): boolean => !taken.has(`${scope} ${name}`);
    let name = candidates.find(isFree);
    for (let count = 2; name === undefined; count++) name = [candidates.at(-1)! + separator + count].find(isFree);
    taken.add(`${scope} ${name}`);
    return name;
  };

  /** On one line if that fits into `room` columns, and otherwise an item on each. */
  const write = (value: unknown, indent: string, room: number): string => {
    if (value instanceof Reference) return `${variables.get(value.to)}.${value.output}`;
    if (typeof value !== "object" || value === null) return JSON.stringify(value);
    const items = Object.entries(value)
      .filter(([, item]) => item !== undefined)
      .map(([key, item]: [string, unknown]) => {
        const label = Array.isArray(value) ? "" : `${/^[a-z_]\w*$/i.test(key) ? key : JSON.stringify(key)}: `;
        return label + write(item, `${indent}  `, WIDTH - indent.length - label.length - 3);
      });
    const line = Array.isArray(value) ? `[${items.join(", ")}]` : `{ ${items.join(", ")} }`;
    if (line.length <= room && !line.includes("\n")) return line;
    return [line[0], ...items.map((item) => `${indent}  ${item},`), indent + line.at(-1)].join("\n");
  };

  const statements = declarations.map((declaration) => {
    const { type, noun, names, args, startsGroup } = declaration;
    // "::" separates the parts of a URN.
    const name = claim(
      type,
      names.map((text) => text.replace(/:{2,}|\p{Cc}+/gu, "-")),
      "-",
    );
    if (referenced.has(declaration)) variables.set(declaration, claim("const", [identifier(name, noun)], ""));
    const start = `${variables.has(declaration) ? `const ${variables.get(declaration)} = ` : ""}new nubes.${type}(${JSON.stringify(name)}, `;
    const end = ");";
    return `${startsGroup ? "\n" : ""}${start}${write(args, "", WIDTH - start.length - end.length)}${end}\n`;
  });
  return HEAD + statements.join("");
}

function referencesIn(value: unknown): Declaration[] {
  if (value instanceof Reference) return [value.to];
  return isJson(value) || Array.isArray(value) ? Object.values(value).flatMap(referencesIn) : [];
}

/** In camel case, and with the noun in it, so that it is never a keyword, a global or `nubes`. */
function identifier(name: string, noun: string): string {
  const words: string[] =
    name
      .replace(/([a-z])([A-Z])/g, "$1 $2")
      .toLowerCase()
      .match(/[a-z0-9а-яё]+/g) ?? [];
  if (/^\d/.test(words[0] ?? "")) words.unshift(noun);
  else if (!words.includes(noun)) words.push(noun);
  return words.map((word, index) => (index === 0 ? word : word[0]!.toUpperCase() + word.slice(1))).join("");
}
