// Usage: node scripts/record.mjs. Runs `npm start`, and saves what it prints, at its real pace, as docs/demo.svg.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { encodeXML } from "entities";
import { execa } from "execa";
import { root } from "./shell.mjs";

const [COLUMNS, ROWS, CELL, LINE, MARGIN] = [100, 20, 8.4, 19, 14];
const HOLD_SEC = 5;
/** Blank lines, and the start of each step, whose end is shown. */
const LEFT_OUT = /^\s*$|(creating|deleting) \(|^@ /;
/** @type {[RegExp, string][]} */
const COLOURS = [
  [/^(\$|==)/, "#79c0ff"],
  [/^ \+|^ {2}20\d/, "#7ee787"],
  [/^ -|^ {2}404/, "#ffa198"],
  [/^/, "#e6edf3"],
];

const started = performance.now();
const lines = [{ at: 0, text: "$ npm start" }];
for await (const text of execa("node", ["scripts/start.mjs"], { cwd: root })) {
  if (!LEFT_OUT.test(text)) lines.push({ at: (performance.now() - started) / 1000, text: text.trimEnd() });
}

const total = lines.at(-1).at + HOLD_SEC;
const [width, height] = [COLUMNS * CELL + 2 * MARGIN, ROWS * LINE];
// The text slides up through a window, a line at a time.
const frames = lines.map(({ at }, index) => {
  return `${((100 * at) / total).toFixed(2)}%{transform:translateY(${(ROWS - index - 1) * LINE}px)}`;
});
const texts = lines.map(({ text }, index) => {
  const shown = encodeXML(text.length > COLUMNS ? `${text.slice(0, COLUMNS - 1)}…` : text);
  return `<text y="${(index + 1) * LINE - 5}" fill="${COLOURS.find(([pattern]) => pattern.test(text))[1]}">${shown}</text>`;
});
const end = `transform:translateY(${(ROWS - lines.length) * LINE}px)`;

writeFileSync(
  join(root, "docs/demo.svg"),
  `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height + 2 * MARGIN}" xml:space="preserve">
<style>
text{font:14px ui-monospace,Menlo,Consolas,monospace;white-space:pre}
g{${end};animation:print ${total.toFixed(1)}s step-end infinite}
@keyframes print{${frames.join("")}100%{${end}}}
</style>
<rect width="100%" height="100%" rx="8" fill="#0d1117"/>
<svg x="${MARGIN}" y="${MARGIN}" width="${width - 2 * MARGIN}" height="${height}"><g>
${texts.join("\n")}
</g></svg>
</svg>
`,
);
