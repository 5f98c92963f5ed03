import { coerce, lt, type SemVer } from "semver";
import { text } from "./arguments";

export const OPERATOR_IMAGE = "naeel/sless-operator:v0.1.51";
export const CONSOLE_IMAGE = "naeel/sless-funcs-service:v0.2.2";

/** What is wrong with every operator before each version. */
const OPERATOR_FIXES = {
  "0.1.11": "functions keep running their old code after a build",
  "0.1.13": "a bad memory size or an empty entrypoint is accepted",
  "0.1.17": "a function's route outlives its deletion",
  "0.1.18": "a deleted function answers 502, not 404",
  "0.1.40": "every call is cut at 30 s, whatever the function's timeout",
  "0.1.44": "deleting something that does not exist reports success",
  "0.1.45": "the console cannot show a service's source",
  "0.1.49": "a change of a service's memory is ignored, and a deleted Deployment is never restored",
  "0.1.50": "services ignore their entrypoint",
  "0.1.51": "an invalid update of a service answers 500",
};

const REFERENCE =
  /^[a-z0-9][\w.-]*(?::\d+(?=\/))?(?:\/[\w.-]+)*(?::(?<tag>\w[\w.-]*))?(?<digest>@sha256:[0-9a-f]{64})?$/;

export const imageReference = text.regex(REFERENCE, "must be NAME:TAG or NAME@sha256:DIGEST");

function inspect(image: string): { floats: boolean; version: SemVer | null } {
  const parts = REFERENCE.exec(image)?.groups;
  const tag = parts?.tag ?? "latest";
  return {
    floats: parts !== undefined && tag === "latest" && !parts.digest,
    version: /^v?\d+\.\d+\.\d+/.test(tag) ? coerce(tag) : null,
  };
}

/** False if the tag is no version: a digest or a commit's hash cannot be judged. */
export function isBefore(image: string, minimum: string): boolean {
  const { version } = inspect(image);
  return version !== null && lt(version, minimum);
}

/** Only where both tags are versions. */
export function isDowngrade(from: string, to: string): boolean {
  const { version } = inspect(from);
  return version !== null && isBefore(to, version.version);
}

const floating = (image: string): string[] =>
  inspect(image).floats ? ["`latest` is not a fixed tag: a new image under it rolls no pod"] : [];

export const operatorFaults = (image: string): string[] => [
  ...floating(image),
  ...Object.entries(OPERATOR_FIXES)
    .filter(([version]) => isBefore(image, version))
    .map(([version, fault]) => `${fault} (fixed in v${version})`),
];

export const consoleFaults = (image: string): string[] => [
  ...floating(image),
  ...(isBefore(image, "0.2.2") ? ["a service's source answers 404 (fixed in v0.2.2)"] : []),
];

export const listFaults = (image: string, faults: string[]): string =>
  `with ${image},${faults.map((fault) => `\n    - ${fault}`).join("")}`;
