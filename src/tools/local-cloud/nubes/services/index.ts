import { randomBytes } from "node:crypto";
import type { PostgresServers } from "../../postgres";
import { ServiceId } from "../catalogue/types";
import type { Instance } from "../state/model";
import type { Store } from "../state/store";
import { lifecycle, type Behaviour, type Commit, type Work } from "./behaviour";
import { postgresBehaviour } from "./postgres";
import { bucketBehaviour, s3Behaviour } from "./s3";

/** A service that has only settings and a status. */
const plain: Behaviour = { actions: lifecycle, out: ({ uid }) => ({ instanceUid: uid }) };

const withAdmin: Behaviour = {
  ...plain,
  actions: {
    ...lifecycle,
    create(work) {
      work.instance.adminPass = randomBytes(12).toString("hex");
      return lifecycle.create(work);
    },
  },
};

/** The catalogue offers `suspend`, and its help says that it does not work yet. */
const rabbitMq: Behaviour = {
  ...withAdmin,
  actions: {
    ...withAdmin.actions,
    suspend() {
      throw new Error("Операция suspend пока не работает");
    },
  },
};

/** Hands each operation to its instance's service. */
export class Services {
  private readonly behaviours: Record<number, Behaviour>;

  constructor(store: Store, servers: PostgresServers, s3Url: string) {
    this.behaviours = {
      [ServiceId.postgres]: postgresBehaviour(store, servers),
      [ServiceId.mailRelay]: withAdmin,
      [ServiceId.rabbitMq]: rabbitMq,
      [ServiceId.s3]: s3Behaviour(s3Url),
      [ServiceId.bucket]: bucketBehaviour(store),
    };
  }

  async perform(operation: string, work: Work): Promise<Commit> {
    const action = this.of(work.instance).actions[operation];
    if (!action) throw new Error(`Service ${work.instance.serviceId} has no operation ${operation}`);
    return action(work);
  }

  out(instance: Instance): object {
    return this.of(instance).out(instance);
  }

  private of({ serviceId }: Instance): Behaviour {
    return this.behaviours[serviceId] ?? plain;
  }
}
