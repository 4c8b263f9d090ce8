import picomatch from "picomatch";

/** One pattern of `include` or `exclude`, read as a line of .gitignore is. Paths come split at "/". */
export interface Glob {
  /** Whether it matches the path, or a folder above it. */
  covers(names: readonly string[], isFolder: boolean): boolean;
  /** False only if nothing below the folder can match. */
  mayReach(names: readonly string[]): boolean;
  /** Whether it spells out a name that wildcards pass over, such as ".env" or "node_modules". */
  spellsOut(name: string): boolean;
}

function matcher(pattern: string, dot: boolean): (text: string) => boolean {
  if (pattern === "") return () => false;
  // picomatch reads the brackets of "scan (1).pdf" as a group. They are that only in an extglob: "@(a|b)".
  const escaped = /[?+@!]\(/.test(pattern) ? pattern : pattern.replace(/(?<!\\)[()|]/g, "\\$&");
  // A key may hold a line break, hence the "s" flag.
  const regex = picomatch.makeRe(escaped, { dot, flags: "s", nonegate: true, windows: false });
  return (text) => text === pattern || regex.test(text);
}

export function compileGlob(written: string): Glob {
  const foldersOnly = written.endsWith("/");
  const trimmed = written.normalize().replace(/\/+$/, "");
  const anchored = trimmed.includes("/");
  const pattern = trimmed.replace(/^\.?\//, "");
  const matches = matcher(pattern, true);
  const parts = pattern.split("/");
  const firstWild = parts.findIndex((part) => /[*?[\]{}()\\"]/.test(part));
  const fixed = !anchored ? [] : firstWild < 0 ? parts : parts.slice(0, firstWild);
  const dotted = parts.map((part) => matcher(part, false));

  return {
    covers(names, isFolder) {
      const depth = foldersOnly && !isFolder ? names.length - 1 : names.length;
      let path = "";
      return names.slice(0, depth).some((name, index) => {
        path = index === 0 ? name : `${path}/${name}`;
        return matches(anchored ? path : name);
      });
    },
    mayReach: (names) => fixed.every((part, index) => index >= names.length || part === names[index]),
    spellsOut: (name) => (name.startsWith(".") ? dotted.some((part) => part(name)) : pattern.includes(name)),
  };
}
