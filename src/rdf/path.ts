import { isWeb, WEB_ROOT_END } from "./web-location.js";

/** A location's IRI as people write it: "s3://lake/a b.pdf" or "/data/a b.pdf". A web page's stays a working URL. */
export const pathOf = (location: string): string =>
  isWeb(location)
    ? location.replace(WEB_ROOT_END, "")
    : decodeURIComponent(location).replace(/^file:\/\//, "");

/** The last part of a key. That of a web page may end in "/". */
export const nameOfKey = (key: string): string => key.split("/").findLast(Boolean) ?? key;
