import { operation, ServiceId, type Field, type Service } from "./types";

const cpu: Field = { code: "cpu", type: "integer > 0", default: "1" };
const memory: Field = { code: "memory", type: "integer > 0", default: "1024" };

/** The simplest service, for tests of the protocol. Its ids, images and defaults are made up. */
export const vmService: Service = {
  id: ServiceId.vm,
  short: "vm",
  title: "Virtual machine",
  realms: [],
  operations: [
    operation(
      2701,
      "create",
      { id: 2711, code: "vmName", type: "string" },
      { id: 2712, ...cpu },
      { id: 2713, ...memory },
      { id: 2714, code: "image", type: "string", values: ["ubuntu-24.04", "debian-12"], default: "ubuntu-24.04" },
    ),
    operation(
      2702,
      "modify",
      { id: 2722, ...cpu },
      { id: 2723, ...memory },
      { id: 2724, code: "vIPConfigure", type: "string" },
    ),
    operation(2703, "suspend"),
    operation(2704, "resume"),
    operation(2705, "delete"),
  ],
};
