type Fields = Record<string, unknown>;

const REPEATED = new Set(["Contents", "Version", "DeleteMarker", "ExcludedPrefixes"]);

/**
 * An element is an object of its children, or else its text, as it was sent: the key "007" is not the number 7,
 * and " a" keeps its space. The parser is a lenient one, since keys may hold characters that XML forbids.
 */
export async function parseXml<T>(xml: string): Promise<Partial<T>> {
  const { Parser } = await import("htmlparser2");
  const parents: (Fields | undefined)[] = [];
  let fields: Fields | undefined = {};
  let text = "";
  const handler = {
    onopentagname() {
      parents.push(fields);
      fields = undefined;
      text = "";
    },
    ontext: (more: string) => void (text += more),
    onclosetag(name: string) {
      const value = fields ?? text;
      fields = parents.pop() ?? {};
      if (REPEATED.has(name)) ((fields[name] ??= []) as unknown[]).push(value);
      else fields[name] = value;
    },
  };
  new Parser(handler, { xmlMode: true }).end(xml);
  return fields as Partial<T>;
}
