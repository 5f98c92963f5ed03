import type { NubesApi } from "./api";
import type { Instance, Param } from "./wire";

/** The catalogue does not change during a run, so each page is read once. Only a page is kept: not its absence. */
const pages = new Map<string, Promise<unknown>>();

function once<T>(key: string, read: () => Promise<T>): Promise<T> {
  if (!pages.has(key)) {
    const page = read();
    pages.set(key, page);
    const forget = (): boolean => pages.delete(key);
    page.then((found) => found ?? forget(), forget);
  }
  return pages.get(key) as Promise<T>;
}

/**
 * The parameters of an operation, read without drafting it. Empty if the service has no such operation,
 * and undefined where the gateway does not show its catalogue.
 */
export async function formOf(
  api: NubesApi,
  { serviceId, operations = {} }: Pick<Instance, "serviceId"> & Partial<Instance>,
  operation: string,
): Promise<Param[] | undefined> {
  const ids = operations[operation]
    ? operations
    : await once(`${api.endpoint} service ${serviceId}`, () => api.getOperationIds(serviceId));
  if (!ids) return undefined;
  const id = ids[operation];
  return id === undefined ? [] : once(`${api.endpoint} operation ${id}`, () => api.getParams(id));
}
