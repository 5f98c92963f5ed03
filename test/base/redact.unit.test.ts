import { expect, test } from "vitest";
import { Problem } from "../../src/base/problem";
import { explain, keepLikelySecret, keepSecret, maskSecrets, maskSecretsInBytes, redact } from "../../src/base/redact";

test("a secret is masked as it is, in JSON and in a URL", () => {
  const secret = 'p@ss/"word" 12';
  keepSecret({ deep: [secret] });
  expect(redact([secret, JSON.stringify(secret), encodeURIComponent(secret)].join(" "))).toBe(
    '[secret] "[secret]" [secret]',
  );
});

test("a short secret is not masked inside another word", () => {
  keepSecret("shop");
  expect(redact("workshop shop")).toBe("workshop [secret]");
});

test("the password in any URL is masked", () => {
  expect(redact("postgres://app:unheard-of@db/x")).toBe("postgres://app:[secret]@db/x");
});

test.each([
  "http://localhost:3000/reset?email=bob@example.com",
  "http://[::1]:3000/@bob",
  '["http://api:8080","bob@example.com"]',
])("a port is no password: %s", (text) => {
  expect(redact(text)).toBe(text);
});

test("in a result only a known secret is masked, among bytes too", () => {
  keepSecret("тайна-42");
  keepLikelySecret("created_at");
  const text = "created_at ftp://guest:guest@host ";
  expect(maskSecrets(`${text}тайна-42`)).toBe(`${text}[secret]`);
  expect(redact(text)).toBe("[secret] ftp://guest:[secret]@host ");
  const among = (word: string) => Buffer.concat([Buffer.from([0xff, 0]), Buffer.from(word), Buffer.from([0x89])]);
  expect(maskSecretsInBytes(among("тайна-42"))).toEqual(among("[secret]"));
});

test("an error holds no control character, and none of Pulumi's colour marks", () => {
  const text = explain(new Problem("a\x1b[2J", { said: "b\x9b2J\rc\x07\td<{%fg 1%}>" }));
  expect(text).toBe("a\\u001b[2J\n  b\\u009b2J\\u000dc\\u0007\td<{\\u0025fg 1%}>");
});

test("a long quote keeps both its ends, and the next step", () => {
  const text = explain(new Problem("failed.", { said: `first${"x".repeat(1e6)}last`, next: "Mend it." }));
  expect(text).toMatch(/^failed\.\n {2}first[^]*left out[^]*last\n {2}Mend it\.$/);
  expect(text.length).toBeLessThan(3200);
});
