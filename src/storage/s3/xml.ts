/** Every value is a string, as it was sent: the key "007" is not the number 7, and " a" keeps its space. */
export async function parseXml<T>(text: string): Promise<Partial<T>> {
  const { XMLParser } = await import("fast-xml-parser");
  const parser = new XMLParser({
    parseTagValue: false,
    trimValues: false,
    // Some releases of the parser count the entities in a full page of ETags as an attack, and throw.
    processEntities: false,
    tagValueProcessor: (_name, value) => (value.includes("&") ? unescape(value) : undefined),
    isArray: (name) => ["Contents", "Version", "DeleteMarker", "ExcludedPrefixes"].includes(name),
  });
  try {
    return parser.parse(text) as Partial<T>;
  } catch {
    return {};
  }
}

const ENTITIES: Record<string, string> = { amp: "&", lt: "<", gt: ">", quot: '"', apos: "'" };

function unescape(text: string): string {
  return text.replace(
    /&(?:#(x[\da-fA-F]+|\d+)|(amp|lt|gt|quot|apos));/g,
    (_, code?: string, name?: string) =>
      code ? String.fromCodePoint(Number(`0${code}`)) : (ENTITIES[name ?? ""] ?? ""),
  );
}
