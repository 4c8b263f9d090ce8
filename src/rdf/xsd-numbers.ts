// Numbers as Oxigraph keeps them. Each function gives undefined for text that Oxigraph keeps as it is.

export const MAX_INT64 = 2n ** 63n - 1n;
export const MAX_INT128 = 2n ** 127n - 1n;
/** A decimal is a 128-bit count of units of 10^-18. */
export const ONE = 10n ** 18n;

export function canonicalInteger(text: string): string | undefined {
  if (/^[1-9]\d{0,17}$/.test(text)) return text;
  const match = /^([+-]?)0*(\d{1,19})$/.exec(text);
  if (!match) return undefined;
  const value = BigInt(`${match[1]}${match[2]}`);
  return value <= MAX_INT64 && value >= -MAX_INT64 - 1n ? String(value) : undefined;
}

export function parseDecimal(text: string): bigint | undefined {
  const match = /^([+-]?)(?=\.?\d)0*([1-9]\d{0,20})?(?:\.(\d{0,18})0*)?$/.exec(text);
  if (!match) return undefined;
  const [, sign, whole = "", fraction = ""] = match;
  const units = BigInt(`${sign}${whole}${fraction.padEnd(18, "0")}`);
  return units <= MAX_INT128 && units >= -MAX_INT128 - 1n ? units : undefined;
}

export function formatDecimal(units: bigint): string {
  const digits = String(units < 0n ? -units : units).padStart(19, "0");
  const fraction = digits.slice(-18).replace(/0+$/, "");
  return `${units < 0n ? "-" : ""}${digits.slice(0, -18)}${fraction && "."}${fraction}`;
}

export function canonicalDecimal(text: string): string | undefined {
  const units = parseDecimal(text);
  return units === undefined ? undefined : formatDecimal(units);
}

export function canonicalDouble(text: string): string | undefined {
  return canonicalFloating(text, Number, (value) => {
    // Of two spellings that are equally short and equally near, Oxigraph takes the larger.
    const shortest = value.toExponential();
    if (shortest.indexOf("e") < 17) return shortest;
    const rounded = value.toExponential(shortest.indexOf("e") - 2);
    return Number(rounded) === value ? rounded : shortest;
  });
}

export function canonicalFloat(text: string): string | undefined {
  return canonicalFloating(text, parseFloat32, (value) => {
    for (let places = 0; ; places++) {
      const spelling = value.toExponential(places);
      if (parseFloat32(spelling) === value) return spelling;
    }
  });
}

/** `parse` and `spell` deal in magnitudes; `spell` gives the fewest digits, with an exponent. */
function canonicalFloating(
  text: string,
  parse: (magnitude: string) => number,
  spell: (magnitude: number) => string,
): string | undefined {
  const sign = text.startsWith("-") ? "-" : "";
  const magnitude = text.replace(/^[+-]/, "");
  if (!/^(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/i.test(magnitude)) {
    // Oxigraph keeps the sign of a NaN but never prints it, so a store is given only the unsigned one.
    if (/^nan$/i.test(magnitude)) return "NaN";
    return /^inf(?:inity)?$/i.test(magnitude) ? `${sign}INF` : undefined;
  }
  const value = parse(magnitude);
  return sign + (value === Infinity ? "INF" : withoutExponent(spell(value)));
}

function withoutExponent(spelling: string): string {
  const [mantissa = "", exponent] = spelling.split("e");
  const digits = mantissa.replace(".", "");
  const point = Number(exponent) + 1;
  if (point <= 0) return `0.${"0".repeat(-point)}${digits}`;
  return point >= digits.length
    ? digits.padEnd(point, "0")
    : `${digits.slice(0, point)}.${digits.slice(point)}`;
}

/** Rounding by way of a double errs when that double lies halfway between two floats. */
function parseFloat32(magnitude: string): number {
  const double = Number(magnitude);
  const below = Math.fround(double * (1 - Number.EPSILON));
  const above = Math.fround(double * (1 + Number.EPSILON));
  if (below === above || double !== (below + Math.min(above, 2 ** 128)) / 2) return Math.fround(double);

  const [mantissa = "", exponent = "0"] = magnitude.toLowerCase().split("e");
  const [whole, fraction = ""] = mantissa.split(".");
  const power = BigInt(Number(exponent) - fraction.length);
  const written = BigInt(`${whole}${fraction}`) * 2n ** 150n * (power > 0n ? 10n ** power : 1n);
  const halfway = BigInt(double * 2 ** 150) * (power < 0n ? 10n ** -power : 1n);
  if (written === halfway) return Math.fround(double);
  return written < halfway ? below : above;
}
