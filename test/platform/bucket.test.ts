// Pulumi's AWS plugin cannot be had where the tests run. So the AWS SDK sends MinIO what the plugin is told to.
import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { Agent } from "node:https";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { CreateBucketCommand, GetObjectCommand, PutObjectCommand, S3Client } from "@aws-sdk/client-s3";
import axios from "axios";
import { execa } from "execa";
import { generate } from "selfsigned";
import { expect, onTestFinished, test } from "vitest";
import { quietPort } from "../../src/tools/local-cloud/base/listen";
import { cleanEnv, writeFiles } from "../support/project";
import { until } from "../support/until";
import { install } from "./mocks";

async function startMinio(user: string, password: string) {
  const dir = mkdtempSync(join(tmpdir(), "sless-minio-"));
  const extensions = [{ name: "subjectAltName" as const, altNames: [{ type: 7 as const, ip: "127.0.0.1" }] }];
  const pems = await generate([{ name: "commonName", value: "minio" }], {
    keyType: "ec",
    algorithm: "sha256",
    extensions,
  });
  writeFiles(dir, { "certs/public.crt": pems.cert, "certs/private.key": pems.private });
  mkdirSync(join(dir, "data"));
  const host = `127.0.0.1:${await quietPort()}`;
  const settings = { MINIO_UPDATE: "off", MINIO_BROWSER: "off", MINIO_CI_CD: "on", HOME: dir };
  const env = { ...cleanEnv(), ...settings, MINIO_ROOT_USER: user, MINIO_ROOT_PASSWORD: password };
  const child = execa("minio", ["server", "data", "--address", host, "--certs-dir", "certs"], { cwd: dir, env });
  onTestFinished(async () => {
    child.kill("SIGKILL");
    await child.catch(() => {});
    rmSync(dir, { recursive: true, force: true });
  });
  const httpsAgent = new Agent({ ca: pems.cert });
  const get = (url: string) => axios(url, { httpsAgent, proxy: false, validateStatus: null });
  const status = () => get(`https://${host}/minio/health/cluster`).then(({ status }) => status, String);
  await Promise.race([child, until(status, (code) => code === 200)]);
  return { host, httpsAgent, get };
}

test("MinIO takes the provider's settings to make a private bucket, and the operator's to use it", async () => {
  const { host, httpsAgent, get } = await startMinio("operator", "s3/hush+key");
  const keys = { accessKey: " operator", secretKey: "s3/hush+key\r\n" };
  const stack = await install({ storage: { endpoint: `HTTPS://${host}/`, bucket: "code", create: true, ...keys } });
  const client = (endpoint: string, accessKeyId: string, secretAccessKey: string, more: object) =>
    new S3Client({ endpoint, credentials: { accessKeyId, secretAccessKey }, requestHandler: { httpsAgent }, ...more });

  const [{ endpoints, accessKey, secretKey, region, s3UsePathStyle }] = stack.all("aws");
  const [{ s3, s3control }] = JSON.parse(endpoints);
  const plugin = client(s3, accessKey.value, secretKey.value, { region, forcePathStyle: s3UsePathStyle === "true" });
  await plugin.send(new CreateBucketCommand({ Bucket: stack.all("Bucket")[0].bucket }));

  const { env } = stack.all("Deployment")[0].spec.template.spec.containers[0];
  const hidden = stack.all("Secret").find(({ type }) => !type).stringData.value;
  const variables = Object.fromEntries(env.map(({ name, value }) => [name, value ?? hidden[name]]));
  const asOperator = (secret: string) =>
    client(`https://${variables.S3_ENDPOINT}`, variables.S3_ACCESS_KEY, secret, { region, forcePathStyle: true });
  const object = { Bucket: variables.S3_BUCKET, Key: "api.zip" };
  await asOperator(variables.S3_SECRET_KEY).send(new PutObjectCommand({ ...object, Body: "code" }));

  expect(await (await plugin.send(new GetObjectCommand(object))).Body!.transformToString()).toBe("code");
  await expect(asOperator("another").send(new GetObjectCommand(object))).rejects.toThrow("signature");
  expect((await get(`https://${host}/code/api.zip`)).status).toBe(403);
  expect(s3control).toBe(`https://${host}`);
});
