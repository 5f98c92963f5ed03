import { X509Certificate } from "node:crypto";
import { expect, test } from "vitest";
import { readAuthority } from "../../components/app/authority";
import { authorityFor } from "../support/certificates";

const read = (given: unknown) => readAuthority(given, (reason) => new Error(reason))!;

test("a certificate reads the same however it was saved or pasted", async () => {
  const { ca } = await authorityFor("db");
  for (const text of [
    `\uFEFF${ca}`,
    `subject=CN = x\n${ca}`,
    ...["\r\n", "\\n", " ", "\n    "].map((end) => ca.replaceAll("\n", end)),
  ]) {
    expect(await new Promise((resolve) => read(text).apply(resolve))).toBe(new X509Certificate(ca).toString());
  }
});

test("whatever is not whole certificates is refused", async () => {
  const { ca, key } = await authorityFor("db");
  for (const given of ["", "./ca.crt", null, Buffer.from(ca)])
    expect(() => read(given)).toThrow("must be the text of a PEM");
  expect(() => read(ca + key)).toThrow("holds a private key");
  expect(() => read(ca + ca.slice(0, 200))).toThrow("cut off");
  expect(() => read(ca + ca.replace(/\n.*\n/, "\n"))).toThrow("number 2 is damaged");
});
