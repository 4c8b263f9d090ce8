// Every request goes through here. Paths are relative, so the console also works below a proxy's prefix.

/** Kept for the tab's life, and never in a cookie or a URL: no other page can make the browser send it. */
const TOKEN = "quadmill.token";

export class RequestError extends Error {
  constructor(
    readonly code: string,
    message: string,
  ) {
    super(message);
  }
}

export const hasToken = () => sessionStorage.getItem(TOKEN) !== null;
export const setToken = (token: string) => sessionStorage.setItem(TOKEN, token);

let unauthorized = () => {};

export function onUnauthorized(listener: () => void): void {
  unauthorized = listener;
}

/** Resolves only to a success. */
export async function request(path: string, init: RequestInit = {}): Promise<Response> {
  const headers = new Headers(init.headers);
  if (hasToken()) headers.set("authorization", `Bearer ${sessionStorage.getItem(TOKEN)}`);
  const response = await fetch(path, { ...init, headers }).catch((error: unknown) => {
    if (init.signal?.aborted) throw error;
    throw new RequestError("unreachable", "The daemon does not answer. Is it still running?");
  });
  if (response.ok) return response;
  if (response.status === 401) {
    sessionStorage.removeItem(TOKEN);
    unauthorized();
  }
  // A proxy's own error page is not JSON.
  const body = (await response.json().catch(() => ({}))) as { code?: string; message?: string };
  throw new RequestError(
    body.code ?? "http_error",
    body.message ?? `The answer was HTTP ${response.status}.`,
  );
}

/** Hands the browser a file. It has no type of its own, so that it can never open as a page of ours. */
export function save(content: BlobPart, name: string): void {
  const url = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href: url, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(url), 60_000);
}
