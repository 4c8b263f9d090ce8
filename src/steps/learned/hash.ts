// Features are hashed, so that a model needs no list of them. A change here spoils every file in models/.

/** FNV-1a over UTF-16 units, as a signed 32-bit number. */
export function hashText(text: string): number {
  let hash = 0x811c9dc5 | 0;
  for (let at = 0; at < text.length; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 0x01000193);
  return hash;
}

/** The hash of two hashes or small numbers, in this order. All its bits are good for choosing a row. */
export function hashPair(first: number, second: number): number {
  let hash = Math.imul(first ^ (first >>> 15), 0x85ebca6b) + second + 0x9e3779b9;
  hash = Math.imul(hash ^ (hash >>> 16), 0x7feb352d);
  hash = Math.imul(hash ^ (hash >>> 15), 0x846ca68b);
  return hash ^ (hash >>> 16);
}
