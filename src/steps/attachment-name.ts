/** No file system allows a longer name. */
const MAX_NAME_CHARS = 255;

/** An attachment's name is repeated for each of its parts and chunks, so a long one loses its middle. */
export function shortName(name: string, maxChars = MAX_NAME_CHARS): string {
  if (name.length <= maxChars) return name;
  const half = (maxChars - 1) >> 1;
  const start = name.slice(0, half).replace(/[\ud800-\udbff]$/, "");
  const end = name.slice(-half).replace(/^[\udc00-\udfff]/, "");
  return `${start}…${end}`;
}
