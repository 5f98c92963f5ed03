// A modify takes the whole form and resets what it is not sent, so a setting that is to stay must be sent again.
import { complete, fieldAt, missingFrom } from "../../../src/clients/nubes/form";
import { hiddenIn, type Path, valueAt } from "../../../src/clients/nubes/params";
import type { Json, Param } from "../../../src/clients/nubes/wire";
import { Problem } from "../../../src/base/problem";

/** Refuses a modify that Nubes would reject, or that would cost a setting which the program did not ask to change. */
export function requireWholeForm(form: Param[], layers: Json[], argumentFor: (path: Path) => string): void {
  const values = complete(form, layers);
  const notOffered = form
    .flatMap(({ code, members }) => members?.map((member) => [code, member.code]) ?? [[code]])
    .flatMap((path) => {
      const [value = "", offered] = [valueAt(values, path), fieldAt(form, path)?.values];
      if (value === "" || typeof value === "object" || !offered || offered.includes(String(value))) return [];
      return `${argumentFor(path)} is ${JSON.stringify(value)}, and a modify takes only ${offered.join(", ")}`;
    });
  // A lone parameter that was never set can be left out. A group goes whole.
  const missing = missingFrom(form, values).filter((path) => path.length > 1);
  const obstacles = [
    ...notOffered,
    ...hiddenIn(values).map((path) => `Nubes hides ${argumentFor(path)}, so it cannot be sent again`),
    ...missing.map((path) => `${argumentFor(path)} is required, and the instance does not report it`),
  ];
  if (obstacles.length === 0) return;
  throw new Problem(`a modify sends every setting again, but ${obstacles.join("; and ")}.`, {
    next: "Nothing was changed. Give such a setting a value in the program, or make this change in the Nubes console.",
  });
}
