import { randomBytes } from "node:crypto";
import type { Holdings } from "../../s3";
import { S3_QUOTAS } from "../catalogue/s3";
import { NO_UUID, ServiceId } from "../catalogue/types";
import type { Instance, User } from "../state/model";
import type { Store } from "../state/store";
import { timestamp } from "../state/wire";
import { checkFree, existing, lifecycle, nothing, setUser, type Behaviour } from "./behaviour";
import { readSettings } from "./postgres-settings";

const TRIAL_MS = 14 * 24 * 3600_000;

function newUser(role: string): User {
  const secret = { accessKey: randomBytes(10).toString("hex"), secretKey: randomBytes(20).toString("hex") };
  return { role, secret, secretAt: 0, ghost: false };
}

/** The records. The object store at `urlConnect` follows them by `holdingsOf`. */
export const s3Behaviour = (urlConnect: string): Behaviour => ({
  actions: {
    ...lifecycle,
    create(work) {
      const { displayName: userName, resourceRealm } = work.params;
      const quotas = Object.fromEntries(S3_QUOTAS.map((quota) => [quota.code, quota.default]));
      return () => {
        lifecycle.create({ ...work, params: { userName, resourceRealm, ...quotas } })();
        setUser(work.instance, String(userName), newUser("full"));
      };
    },
    modify: (work) => () => {
      lifecycle.modify(work)();
      work.instance.trialEnded = true;
    },
    reconcile: () => nothing,
    create_sub_user({ instance, params }) {
      const name = String(params.subUserName);
      checkFree(instance.users, name);
      return () => setUser(instance, name, newUser(String(params.subUserAccess)));
    },
    delete_sub_user({ instance, params }) {
      const name = String(params.subUserName);
      existing(instance.users, name);
      return () => setUser(instance, name);
    },
  },
  out: ({ uid, createdAt, trialEnded }) => ({
    instanceUid: uid,
    urlConnect,
    isTrial: !trialEnded,
    dtEndTrial: timestamp(createdAt + TRIAL_MS),
    monitoring: {},
  }),
});

export function bucketBehaviour(store: Store): Behaviour {
  return {
    actions: {
      create(work) {
        const buckets = running(store, ServiceId.bucket).map(
          (bucket) => [String(bucket.params.bucketName), bucket] as const,
        );
        checkFree(new Map(buckets), String(work.params.bucketName));
        requireRoomForBucket(store, String(work.params.s3UserUid), work.instance);
        return lifecycle.create(work);
      },
      delete: lifecycle.delete,
    },
    out: ({ uid }) => ({ instanceUid: uid }),
  };
}

/**
 * Refuses backups to a storage that could not take them. What becomes of a storage whose trial has run out, and of
 * backups to a suspended one, is not published: here they fail.
 */
export function requireBackupStorage(store: Store, uid: string, postgres: Instance): void {
  if (uid === NO_UUID) return;
  const storage = store.instances.get(uid);
  if (storage?.status !== "running") throw new Error(`Хранилище S3 ${uid} недоступно`);
  if (!storage.trialEnded && Date.now() > storage.createdAt + TRIAL_MS) throw new Error("Тестовый период S3 истёк");
  requireRoomForBucket(store, uid, postgres);
}

/** Each PostgreSQL instance has a bucket in its backups' storage, which still counts if it outlasts the instance. */
function requireRoomForBucket(store: Store, uid: string, holder: Instance): void {
  const hasBucket = ({ serviceId, status, params, backupsDeleted }: Instance): boolean =>
    serviceId === ServiceId.postgres
      ? readSettings(params).backupStorage === uid && !backupsDeleted
      : serviceId === ServiceId.bucket && status === "running" && params.s3UserUid === uid;
  const limit = Number(store.instances.get(uid)?.params.maxBucketsPerUser);
  const others = [...store.instances.values()].filter((one) => one !== holder && hasBucket(one));
  if (others.length >= limit) throw new Error(`Превышен лимит бакетов: ${limit}`);
}

function running({ instances }: Store, id: number): Instance[] {
  return [...instances.values()].filter(({ serviceId, status }) => serviceId === id && status === "running");
}

export function holdingsOf(store: Store): Holdings {
  const buckets = running(store, ServiceId.bucket).map(({ uid, params }) => {
    const [readAll, listAll] = [String(params.readAll) === "true", String(params.listAll) === "true"];
    return [uid, { name: String(params.bucketName), readAll, listAll }] as const;
  });
  const keys = running(store, ServiceId.s3)
    .flatMap(({ users }) => [...users.values()].filter(({ role }) => role === "full"))
    .map(({ secret }) => ({ accessKeyId: secret.accessKey!, secretAccessKey: secret.secretKey! }));
  return { buckets: new Map(buckets), keys };
}
