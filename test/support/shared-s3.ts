// The S3 servers that all test files share. A test keeps to buckets that it has made.
import { inject } from "vitest";
import { s3ServerAt } from "./s3-servers.js";

async function shared(name: string) {
  const answer = await fetch(`${inject("sharedServersUrl")}/${name}`);
  if (!answer.ok) throw new Error(await answer.text());
  return s3ServerAt(Number(await answer.text()));
}

export const sharedMinio = () => shared("minio");
export const sharedSeaweed = () => shared("seaweed");
