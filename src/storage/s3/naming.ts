export const S3_NAMING = { hidesDotNames: false };

export const MAX_KEY_BYTES = 1024;

/** Whether a bucket can have this key. */
export const isKey = (key: string): boolean =>
  key !== "" && key.isWellFormed() && Buffer.byteLength(key) <= MAX_KEY_BYTES;
