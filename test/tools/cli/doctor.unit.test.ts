import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { CHECKS } from "../../../src/tools/cli/doctor/shared/checks";
import { Findings, confirmed, fixable, tolerated } from "../../../src/tools/cli/doctor/shared/findings";
import { asText } from "../../../src/tools/cli/doctor/print";
import { gatherSettings } from "../../../src/tools/cli/shared/settings";
import { checkTools, VERSIONS } from "../../../src/tools/cli/doctor/tools";
import { keepSecret } from "../../../src/base/redact";
import { judgeAddress } from "../../../src/tools/cli/doctor/sless/proxy";

const read = (path: string) => readFileSync(join(__dirname, "../../..", path), "utf8");
const lineOf = (findings: Findings, id: string) => findings.list().find((finding) => finding.id === id)!;

test("the report and the page of assumptions have the same ids", () => {
  const reported = CHECKS.flatMap(({ id }) => {
    const [, letter, from, to = from] = /^([AN])(\d+)(?:-[AN](\d+))?$/.exec(id) ?? [];
    return letter ? Array.from({ length: +to - +from + 1 }, (_, at) => letter + (+from + at)) : [];
  });
  expect((read("docs/assumptions.md") + read("docs/platform.md")).match(/(?<=^\| )[AN]\d+/gm)!.sort()).toEqual(
    reported.sort(),
  );
});

test("Node is held to the package's own range", () => {
  expect(VERSIONS.node).toBe(JSON.parse(read("package.json")).engines.node);
});

test("a missing Pulumi fails, and a missing PostgreSQL does not", async () => {
  const findings = new Findings();
  await checkTools(findings, { PATH: join(__dirname, "nowhere") });
  expect(lineOf(findings, "pulumi")).toMatchObject({ status: "differs", fails: true });
  expect(lineOf(findings, "postgres")).toMatchObject({ status: "differs", fails: false });
});

test("the gravest verdict decides a line, which stays one line and hides secrets", () => {
  keepSecret("a-secret-value");
  const findings = new Findings();
  findings.note("A10", confirmed("fine"));
  findings.note("A10", fixable("it said\n\u001b a-secret-value", "sless:uploadPath", "code"));
  findings.note("A10", tolerated("odd"));
  expect(asText({ ok: false, findings: findings.list() })).toMatch(
    /^! differs +A10 +The upload's path and part: it said \[secret\]; odd\. Set sless:uploadPath to code\.$/m,
  );
});

test("--setting beats the environment, in any letter case and with = in its value", async () => {
  const settings = await gatherSettings({ setting: ["Nubes:Referer = https://a/?b=c"] }, { NUBES_REFERER: "other" });
  expect(settings.nubes.referer).toBe("https://a/?b=c");
});

test.for([
  ["nubes:token=abcdef", /takes no token/],
  ["abcdef", /key=value.*sless:uploadPath/],
  ["sless:upload=abcdef", /key=value.*sless:uploadPath/],
] as const)("--setting %s is refused without being quoted", async ([pair, cause]) => {
  const error = await gatherSettings({ setting: [pair] }, {}).catch((thrown) => thrown);
  expect(error.message).toMatch(cause);
  expect(error.message).not.toContain("abcdef");
});

test("an address that a caller can choose fails, and one that may be a proxy's is noted", () => {
  const seen = (address: string, forwardedFor?: string) => ({ method: "GET", address, forwardedFor });
  const remedyOf = (plain, claimed = plain) => judgeAddress(plain, claimed).remedy;
  expect(remedyOf(seen("198.51.100.7", "198.51.100.7"))).toBeUndefined();
  expect(remedyOf(seen("10.0.0.2", "198.51.100.7, 10.0.0.2"))).toBe("tolerated");
  expect(remedyOf(seen("10.0.0.2"))).toBe("tolerated");
  expect(remedyOf(seen("10.0.0.2"), seen("192.0.2.1", "192.0.2.1"))).toBe("none");
});
