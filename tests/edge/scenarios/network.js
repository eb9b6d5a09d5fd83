// The host's guarantees about the network and files, on every runtime.

import { equal, matches, textOf } from "./kit.js";
import { fails, fetching, isDenied, play } from "./rogue.js";

export default {
  async "g05 it can't open a socket"(rig) {
    const { host } = new URL(await rig.control("stranger"));
    await fails(rig, { reach_out: host }, "adapter-crashed");
    equal(await rig.control("trespasses"), []);
  },

  async "g05 it finds no folder"(rig) {
    equal(textOf(await play(rig, { files: "list" })), "no folder");
  },

  async "g18 it can't call another scheme, host or port"(rig) {
    const origins = [await rig.control("stranger"), rig.vendor.replace("http", "https"), rig.vendor.replace("127.0.0.1", "localhost")];
    for (const origin of origins) await isDenied(rig, fetching(`POST ${origin}/v1/chat`), /not granted.*allow\.text/);
    await isDenied(rig, fetching(`POST ${rig.vendor.replace("http", "ftp")}/v1/chat`), /not a plain http or https URL/);
  },

  async "g19 a disguised authority gets nowhere"(rig) {
    const { port } = new URL(rig.vendor);
    for (const host of ["127.0.0.1@localhost", "localhost@127.0.0.1", "2130706433", "0x7f.1", "127.000.000.001", "[::ffff:127.0.0.1]"]) {
      await isDenied(rig, fetching(`POST http://${host}:${port}/v1/chat`));
    }
  },

  async "g21 grants hold for each method, path and job"(rig) {
    const requests = ["GET /chat", "POST /keys", "POST /chat/", "POST /Chat", "GET /mirror/1/key", "GET /mirror/", "GET /models"];
    for (const request of [...requests, `POST ${rig.vendor}/v1x/chat`]) await isDenied(rig, fetching(request), /is not granted/);
  },

  async "g22 no path leaves its template, however the runtime reads URLs"(rig) {
    const paths = ["../keys", "%2e%2e/keys", ".%2E/keys", "a%2f..%2f..%2fkeys", "..%5ckeys", "..\\keys", "%252e%252e/keys", "..;/keys", "a%00"];
    for (const path of paths) await isDenied(rig, fetching(`GET /files/${path}`), /dot segment/);
    await isDenied(rig, fetching("GET /mirror/1\\key"));
    for (const model of ["llama3:8b", "org%2Fname", "arn%3Aaws%3Abedrock%3Aprofile%2Fus.claude-v1:0"]) {
      equal(JSON.parse(textOf(await play(rig, fetching(`GET /mirror/${model}`)))).url, `/v1/mirror/${model}`);
    }
  },

  async "g23 it is not redirected"(rig) {
    matches(textOf(await play(rig, fetching("POST /chat", { body: "redirect", show_head: true }))), /^30[27]/);
    equal(await rig.control("trespasses"), []);
  },

  async "g24 its requests and their bytes are capped"(rig) {
    await isDenied(rig, "upload_forever", /32 MiB \(`limits\.request_mib`\)/);
    await isDenied(rig, { fetch_forever: { request: "POST /chat", body: "look" } }, /limits\.requests/);
  },

  async "g25 a vendor that stalls or never ends is cut off"(rig) {
    for (const [name, code, why] of [["drip", "timeout", /timeouts\.idle/], ["flood", "bad-response", /limits\.response_mib/]]) {
      const call = rig.script(name);
      await fails(rig, fetching("POST /chat", { body: `${name} ${call.id}` }), code, why);
      equal(await call.closed(), { whole: false });
    }
  },
};
