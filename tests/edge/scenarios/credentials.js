// A build whose requests are signed for AWS, and carry fixed headers. The vendor works each signature out for itself.

import { AWS, equal, FIXED_HEADERS, textOf } from "./kit.js";
import { play } from "./rogue.js";

async function heard(rig, fetch) {
  const open = () => rig.open({ api_key: Object.values(AWS).join(":"), fixed_headers: FIXED_HEADERS });
  return JSON.parse(textOf(await play({ open }, { fetch })));
}

export default {
  async "g34 the signature holds for the request as it arrives"(rig) {
    const requests = [
      { request: "POST /signed/plain", body: "två 三", headers: [["content-type", "text/plain"], ["user-agent", "own"]] },
      { request: "POST /signed/model%3A0", body: "x".repeat(100_000), headers: [["anthropic-beta", "own"]] },
      { request: "GET /signed/list" },
    ];
    for (const fetch of requests) equal([fetch.request, (await heard(rig, fetch)).isSigned], [fetch.request, true]);
  },

  async "g104 fixed headers go with it, and the adapter sees no secret that comes back"(rig) {
    const { headers, hasSecrets } = await heard(rig, { request: "POST /signed/plain", headers: [["anthropic-beta", "own"]] });
    equal([hasSecrets, headers["anthropic-beta"]], [true, "own,fixed"]);
    equal([AWS.token, FIXED_HEADERS["x-tenant"]].filter((secret) => JSON.stringify(headers).includes(secret)), []);
  },
};
