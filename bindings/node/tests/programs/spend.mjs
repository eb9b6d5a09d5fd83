// Prints the usage that its store has, makes one more request, and exits at once.

import { Host } from "tolmach";

const host = await Host.load(JSON.parse(process.env.CONFIG));
const headers = { authorization: "Bearer client-key" };
console.log(await (await host.fetch("http://tolmach.invalid/v1/usage", { headers })).text());
const body = JSON.stringify({ model: "echo", messages: [{ role: "user", content: "Hi" }] });
await host.fetch("http://tolmach.invalid/v1/chat/completions", { method: "POST", headers, body });
process.exit();
