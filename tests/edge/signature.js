// AWS's Signature Version 4, as a service checks it.

import { createHmac, hash } from "node:crypto";

import { AWS } from "./scenarios/kit.js";

const AUTHORIZATION = /^AWS4-HMAC-SHA256 Credential=(\w+)\/(\d{8}\/eu-west-1\/bedrock\/aws4_request), SignedHeaders=(\S+), Signature=(\w+)$/;
const MAX_SKEW_MS = 5 * 60_000;

/** `request` has no query. */
export function isSigned({ method, url, headers }, body) {
  const [, id, scope, list, signature] = AUTHORIZATION.exec(headers.authorization) ?? [];
  const names = list?.split(";") ?? [];
  const stamp = headers["x-amz-date"] ?? "";
  const time = Date.parse(stamp.replace(/(....)(..)(..T..)(..)/, "$1-$2-$3:$4:"));
  const isWhole = ["host", "x-amz-date", "x-amz-security-token"].every((name) => names.includes(name));
  if (id !== AWS.id || !isWhole || !(Math.abs(Date.now() - time) < MAX_SKEW_MS)) return false;

  const path = url.split("/").map(encodeURIComponent).join("/");
  const lines = names.map((name) => `${name}:${headers[name]}\n`).join("");
  const canonical = [method, path, "", lines, list, hash("sha256", body)].join("\n");
  const text = ["AWS4-HMAC-SHA256", stamp, scope, hash("sha256", canonical)].join("\n");
  const mac = (key, part) => createHmac("sha256", key).update(part).digest();
  return [...scope.split("/"), text].reduce(mac, `AWS4${AWS.secret}`).toString("hex") === signature;
}
