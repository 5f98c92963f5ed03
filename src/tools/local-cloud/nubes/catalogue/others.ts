// Services whose forms have something that the rest lack. Each has only a part of its published form.
import { type Field, operation, type Param, type Service, ServiceId } from "./types";

const cpu: Field = { code: "resourceCPU", type: "integer > 0", default: "500" };
const password: Field = { code: "password", type: "string", sensitive: true };

const pgAdmin: Service = {
  id: ServiceId.pgAdmin,
  short: "pgadmin",
  title: "pgAdmin",
  realms: [],
  operations: [
    operation(62, "create", { id: 165, ...cpu }, { id: 170, code: "login", type: "string" }, { id: 171, ...password }),
    operation(64, "modify", { id: 172, ...cpu, default: undefined, optional: true }),
    operation(122, "suspend"),
    operation(123, "resume"),
    operation(63, "delete"),
  ],
};

const records: Param = {
  id: 769,
  code: "records",
  type: "array-map-fixed",
  members: [
    { code: "recordType", type: "string", values: ["A", "AAAA", "CNAME", "MX", "TXT"], default: "A" },
    { code: "recordName", type: "string" },
    { code: "recordInput", type: "string" },
    { code: "recordTTL", type: "integer > 0", default: "3600" },
  ],
  // Nubes is known to rewrite an empty list. What it becomes, and that names lose their capitals, is made up.
  rewrite(value) {
    const sent = value as { recordName: string }[];
    return sent.length === 0 ? [{}] : sent.map((one) => ({ ...one, recordName: one.recordName.toLowerCase() }));
  },
};

const dnsZone: Service = {
  id: ServiceId.dnsZone,
  short: "zonesV2",
  title: "DNS zone",
  realms: [],
  operations: [
    operation(254, "create", { id: 761, code: "zoneName", type: "string" }),
    operation(256, "modify", records),
    operation(255, "delete"),
  ],
};

const workers: Omit<Param, "id"> = {
  code: "workerConfiguration",
  type: "array-map-fixed",
  members: [
    { code: "groupName", type: "string" },
    { code: "sizingPolicy", type: "string", placeholder: true },
    { code: "count", type: "integer > 0", default: "1" },
  ],
};

/** Its ids are made up. */
const kubernetes: Service = {
  id: ServiceId.kubernetes,
  short: "k8s_sthutrval_cluster",
  title: "Kubernetes cluster",
  realms: [],
  operations: [
    operation(15001, "create", { id: 15011, ...workers }),
    operation(15002, "modify", { id: 15021, ...workers }),
    operation(15005, "delete"),
  ],
};

const account: Omit<Param, "id"> = {
  code: "account",
  type: "map-fixed",
  members: [{ code: "login", type: "string" }, password],
};

/** Made up, for a sensitive value that is in a group, and that `modify` takes too; and for a secret of plain text. */
const mailRelay: Service = {
  id: ServiceId.mailRelay,
  short: "mail_relay",
  title: "Mail relay",
  realms: [],
  operations: [
    operation(90101, "create", { id: 90111, ...cpu }, { id: 90112, ...account }),
    operation(90102, "modify", { id: 90121, ...cpu }, { id: 90122, ...account }),
    operation(90105, "delete"),
  ],
};

/** Its ids are made up. */
const rabbitMq: Service = {
  id: ServiceId.rabbitMq,
  short: "rabbitmq",
  title: "RabbitMQ",
  realms: [],
  operations: [
    operation(9301, "create", { id: 9311, ...cpu }),
    operation(9302, "modify", { id: 9321, ...cpu }),
    operation(9303, "suspend"),
    operation(9304, "resume"),
    operation(9305, "delete"),
  ],
};

export const otherServices = [rabbitMq, pgAdmin, dnsZone, kubernetes, mailRelay];
