// An organisation, a vDC, a vApp and a VM. Each form has the part of the published one that matters to a client.
import { type Field, operation, type Param, type Service, ServiceId } from "./types";

const text = (code: string, value?: string): Field => ({ code, type: "string", default: value });
const count = (code: string, value?: string): Field => ({ code, type: "integer > 0", default: value });
const parent = (code: string, refersTo: number): Field => ({ code, type: "uuid", refersTo });
const list = (code: string, ...members: Field[]): Omit<Param, "id"> => ({ code, type: "array-map-fixed", members });

/** Suspend, resume and delete, under these ids. */
const lifecycle = (...ids: number[]): Service["operations"] =>
  ["suspend", "resume", "delete"].map((name, index) => operation(ids[index]!, name));

const organisation: Service = {
  id: ServiceId.organisation,
  short: "vcOrg",
  title: "Organisation",
  realms: [],
  suspendedFirst: true,
  operations: [
    operation(136, "create", { id: 556, ...text("organizationType", "iaas"), values: ["iaas", "saas"] }),
    operation(207, "modify", { id: 662, ...list("vIPConfigure", text("name"), count("count")) }),
    ...lifecycle(143, 144, 137),
  ],
};

const vdc: Service = {
  id: ServiceId.vdc,
  short: "vc_vdc",
  title: "Virtual data centre",
  realms: [],
  suspendedFirst: true,
  operations: [
    operation(
      9,
      "create",
      { id: 30, ...parent("organizationUid", ServiceId.organisation) },
      { id: 361, ...list("storageConfig", text("name"), count("size", "2000")), default: "[{}]" },
      { id: 557, ...count("cpuAllocated", "80") },
    ),
    operation(
      112,
      "modify",
      { id: 560, ...count("cpuAllocated") },
      { id: 562, ...list("storageConfig", text("name"), count("size")) },
    ),
    ...lifecycle(171, 172, 24),
  ],
};

/** Its ids are made up. */
const vapp: Service = {
  id: ServiceId.vapp,
  short: "vapp",
  title: "vApp",
  realms: [],
  suspendedFirst: true,
  operations: [operation(2601, "create", { id: 2611, ...text("vappName") }), ...lifecycle(2603, 2604, 2605)],
};

const NETWORK = String.raw`"\d+(\.\d+){3}(/\d+)?"`;
const addresses: Field = {
  code: "accessIpList",
  type: "array",
  optional: true,
  regex: String.raw`^\[${NETWORK}(,\s*${NETWORK})*\]$`,
};

const ALWAYS_OPEN = ["22", "10050"];
const ports: Omit<Param, "id"> = {
  ...list("accessPortList", text("port", "22"), { ...text("type", "all"), values: ["tcp", "udp", "all"] }),
  rewrite(value) {
    const sent = value as { port: string; type: string }[];
    const lacking = ALWAYS_OPEN.filter((port) => !sent.some((entry) => entry.port === port && entry.type !== "udp"));
    return [...lacking.map((port) => ({ port, type: "tcp" })), ...sent];
  },
};

const vm: Service = {
  id: ServiceId.directorVm,
  short: "vc_vm_v3",
  title: "Virtual machine in a vApp",
  realms: [],
  operations: [
    operation(
      132,
      "create",
      { id: 407, ...parent("vappUid", ServiceId.vapp) },
      { id: 408, ...text("vmName", "web01") },
      { id: 409, ...count("vmCpu", "1") },
      { id: 413, ...addresses, default: '["0.0.0.0/0"]' },
      { id: 415, code: "cloudInit", type: "yaml", optional: true },
      // That a key loses its line break is made up. It stands for any text that Nubes tidies.
      { id: 417, ...text("userPublicKey"), rewrite: (key) => String(key).trim() },
      { id: 448, ...ports },
    ),
    operation(
      159,
      "modify",
      { id: 493, ...count("vmCpu"), optional: true },
      { id: 497, ...addresses, type: "json" },
      { id: 498, ...ports, optional: true },
    ),
    ...lifecycle(2803, 2804, 133),
  ],
};

export const cloudDirectorServices = [organisation, vdc, vapp, vm];
