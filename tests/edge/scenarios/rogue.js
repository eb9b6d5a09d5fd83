// How scenarios drive the adapter that misbehaves. Its grant and its limits are in build.js.

import { all, asking, equal, failure, matches, textOf } from "./kit.js";

export const play = ({ open }, trick) => all(open().generate(asking(JSON.stringify(trick))));

export const fetching = (request, more) => ({ fetch: { request, ...more } });

export async function stillWorks(rig) {
  equal(textOf(await play(rig, { events: [["started", "start 0", "say fine", "end 0", "done"]] })), "fine");
}

export async function fails(rig, trick, code, why = /./) {
  const error = await failure(play(rig, trick));
  equal([trick, error.code], [trick, code]);
  matches(error.message, why);
  return error;
}

/** The rogue answers "fine" after a request that failed, so each of these also shows that it can't hide a denial. */
export async function isDenied(rig, trick, why) {
  await fails(rig, trick, "denied", why);
  equal(await rig.control("trespasses"), []);
}
