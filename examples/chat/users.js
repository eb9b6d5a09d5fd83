// Keeps users apart, by a cookie that only the server makes.

/** @import { IncomingMessage, ServerResponse } from "node:http" */
/** @import { Session } from "./session.js" */

import { randomUUID } from "node:crypto";

import { Refusal } from "./http.js";

const MAX_USERS = 20;
const MAX_IDLE_MS = 60 * 60 * 1000;

/** @type {Map<string, { session: Session, expiry: NodeJS.Timeout }>} */
const users = new Map();

/** @type {(request: IncomingMessage) => string} */
const idOf = (request) => /(?:^|; )user=([\w-]+)/.exec(request.headers.cookie ?? "")?.[1] ?? "";

/** @type {(request: IncomingMessage) => Session | undefined} */
export function findSession(request) {
  const user = users.get(idOf(request));
  user?.expiry.refresh();
  return user?.session;
}

/** @type {(request: IncomingMessage, response: ServerResponse, session: Session) => void} */
export function startSession(request, response, session) {
  endSession(request);
  if (users.size >= MAX_USERS) throw new Refusal(503, "There are too many users. Try again later.");
  const id = randomUUID();
  users.set(id, { session, expiry: setTimeout(() => forget(id), MAX_IDLE_MS) });
  response.setHeader("set-cookie", `user=${id}; HttpOnly; SameSite=Strict; Path=/`);
}

/** @type {(request: IncomingMessage) => void} */
export function endSession(request) {
  forget(idOf(request));
}

/** @type {(id: string) => void} */
function forget(id) {
  const user = users.get(id);
  user?.session.remove();
  clearTimeout(user?.expiry);
  users.delete(id);
}
