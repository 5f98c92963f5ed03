/** Calls `make` once for each key. */
export function remembering<K, V>(make: (key: K) => V): (key: K) => V {
  const made = new Map<K, V>();
  return (key) => {
    if (!made.has(key)) made.set(key, make(key));
    return made.get(key)!;
  };
}

export function once<V>(make: () => V): () => V {
  const get = remembering(make);
  return () => get(undefined);
}
