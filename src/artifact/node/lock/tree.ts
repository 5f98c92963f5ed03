// Lays the locked packages out as a node_modules tree, which is what npm's own lock describes.
import { type Edge, type Locked, placesFor } from "./lock";

/** A folder of the upload that has a package.json: the function's own, whose `place` is "", or a sibling's. */
export interface Importer {
  place: string;
  edges: Edge[];
  /** The siblings that it needs, each with its place. */
  links: Map<string, string>;
}

export interface Tree {
  /** By location, as "node_modules/a/node_modules/b". A text is a link to another location. */
  placed: Map<string, Locked | string>;
  /** Those whose install must succeed. */
  required: Set<Locked>;
  edgesOf(locked: Locked): Edge[];
}

/** `hoisted` is what the team's own tree has at its top under a name. It stays there, for code that has not declared it. */
export function layOut(importers: Importer[], hoisted: (name: string) => Locked | undefined): Tree {
  const reach = (kinds: Edge["kind"][]): Set<Locked> => {
    const targets = (edges: Edge[]) => edges.filter(({ kind }) => kinds.includes(kind)).map(({ to }) => to);
    const reached = new Set(importers.flatMap(({ edges }) => targets(edges)));
    for (const locked of reached) for (const to of targets(locked.edges())) reached.add(to);
    return reached;
  };
  const installed = reach(["required", "optional"]);
  const edgesOf = (locked: Locked): Edge[] => locked.edges().filter(({ to }) => installed.has(to));

  const placed: Tree["placed"] = new Map();
  const queue = importers.map(({ place, edges }) => ({ location: place, edges }));
  const seenFrom = (location: string, name: string) =>
    placed.get(placesFor(location, name).find((place) => placed.has(place)) ?? "");
  const put = (location: string, locked: Locked): void => {
    // Versions that need each other in a circle would nest for ever.
    const steps = location.split("/");
    const above = steps.map((_, at) => steps.slice(0, at).join("/")).find((place) => placed.get(place) === locked);
    placed.set(location, above ?? locked);
    if (above === undefined) queue.push({ location, edges: edgesOf(locked) });
  };

  for (const { name, to } of importers[0]!.edges) put(`node_modules/${name}`, to);
  for (const { place, links } of importers) {
    for (const [name, target] of links) {
      const seen = seenFrom(place, name);
      if (seen !== target) placed.set(placesFor(seen ? place : "", name)[0]!, target);
    }
  }
  for (const locked of installed) {
    const top = `node_modules/${locked.name}`;
    if (!placed.has(top) && hoisted(locked.name) === locked) put(top, locked);
  }
  for (const { location, edges } of queue) {
    // Its peers come before the package that needs them.
    for (const { name, to } of edges.toSorted((a, b) => a.to.peers.length - b.to.peers.length)) {
      const seen = seenFrom(location, name);
      const sharesPeers = to.peers.every((peer) => seenFrom(location, peer) === seenFrom("", peer));
      // Yarn's lock has one entry for a package, whichever peers it gets.
      const isOpen = to.peers.some((peer) => !to.edges().some((edge) => edge.name === peer));
      if (seen === to && (sharesPeers || !isOpen)) continue;
      put(placesFor(!seen && sharesPeers ? "" : location, name)[0]!, to);
    }
  }
  return { placed, required: reach(["required"]), edgesOf };
}
