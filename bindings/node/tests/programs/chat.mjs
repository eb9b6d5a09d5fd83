// Prints each piece of an answer. After the first, the argument says what to do.

import { Host } from "tolmach";

const then = process.argv[2];
const host = await Host.load(JSON.parse(process.env.CONFIG));
const controller = new AbortController();
if (then === "handle-interrupt") process.once("SIGINT", () => controller.abort());

const request = { messages: [{ role: "user", content: process.argv[3] ?? "Hi" }] };
const events = host.generate(request, { signal: controller.signal })[Symbol.asyncIterator]();
// Nothing here is collected, so only the exit can end the call.
globalThis.kept = [host, events];
try {
  for (let event; (event = (await events.next()).value); ) {
    if (event.type !== "text") continue;
    console.log(event.text);
    if (then === "exit") process.exit(7);
    if (then === "stop-reading") break;
  }
} catch (error) {
  console.log(error.name);
}
