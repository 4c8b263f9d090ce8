// Text from images, by the tesseract program.
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { codeOf, QuadmillError, Refusal } from "../../errors.js";
import { corrupt, countPages, NEEDS_OCR, type Reader, type Reading } from "./reading.js";

const exec = promisify(execFile);

const MISSING =
  'ocr: true needs the program "tesseract" on PATH. Install it (on Debian: apt install tesseract-ocr).';

export async function checkTesseract(languages: readonly string[]): Promise<void> {
  const { stdout } = await exec("tesseract", ["--list-langs"]).catch((cause: unknown) => {
    throw new Refusal("missing_program", MISSING, { cause });
  });
  const installed = stdout.split(/\r?\n/);
  const missing = languages.find((language) => !installed.includes(language));
  if (missing === undefined) return;
  throw new Refusal(
    "missing_language",
    `tesseract has no data for "${missing}". Install it (on Debian: apt install tesseract-ocr-${missing.replaceAll("_", "-")}).`,
  );
}

/**
 * The text of each page of an image. `image` must begin with an image's signature: tesseract takes
 * any other input for a list of files to open.
 */
export async function recognize(image: Buffer, { params, signal }: Reading, dpi?: number): Promise<string[]> {
  // Mode 1 turns a page that was scanned sideways. Tesseract's own threads slow it when the cores are shared.
  const args = ["stdin", "stdout", "--psm", "1", "-l", params.ocr_languages.join("+")];
  const running = exec("tesseract", dpi ? [...args, "--dpi", String(dpi)] : args, {
    env: { ...process.env, OMP_THREAD_LIMIT: "1" },
    maxBuffer: Infinity,
    signal,
  });
  // A broken pipe only means that tesseract has exited, which is reported below.
  running.child.stdin?.on("error", () => undefined).end(image);
  try {
    return (await running).stdout.replace(/\f$/, "").split("\f");
  } catch (error) {
    signal.throwIfAborted();
    if (codeOf(error) === "ENOENT") throw new QuadmillError("missing_program", MISSING);
    const { stderr = "" } = error as { stderr?: string };
    if (/Error in pixRead|cannot be read|Image too large/.test(stderr)) throw corrupt("an image");
    throw new QuadmillError("ocr_failed", "tesseract stopped before it had read the image.");
  }
}

const SIGNATURE = /^(\x89PNG|\xff\xd8\xff|GIF8|II\*\0|MM\0\*|BM|RIFF[^]{4}WEBP)/;

/** TIFF 6.0, section 2: each page's directory ends with the offset of the next. */
function tiffPages(tiff: Buffer): number {
  const read = (at: number, size: number) =>
    tiff[0] === 0x49 ? tiff.readUIntLE(at, size) : tiff.readUIntBE(at, size);
  const seen = new Set<number>();
  try {
    for (let at = read(4, 4); at !== 0 && !seen.has(at); at = read(at + 2 + 12 * read(at, 2), 4))
      seen.add(at);
  } catch {
    throw corrupt("an image");
  }
  return seen.size;
}

export const readImage: Reader = async (bytes, _type, reading) => {
  if (!reading.params.ocr) {
    reading.unread(NEEDS_OCR);
    return { parts: [], metadata: {}, needsOcr: true };
  }
  const magic = bytes.toString("latin1", 0, 12);
  if (!SIGNATURE.test(magic)) throw corrupt("an image");
  const pageCount = /^(II|MM)/.test(magic) ? tiffPages(bytes) : undefined;
  countPages(reading, pageCount ?? 1);
  const pages = await recognize(bytes, reading);
  return {
    parts: pages.map((text, index) => ({ text, page: index + 1, plain: true })),
    metadata: { pageCount },
  };
};
