// What an adapter that misbehaves can do with the one file that it is granted.

import { equal, textOf } from "./kit.js";
import { play } from "./rogue.js";

/** It takes more than one read. */
export const NOTES = Uint8Array.from({ length: 1_200_000 }, (_, at) => at % 251);

const tries = async (rig, files) => textOf(await play(rig, { files }));

export default {
  async "g42 it reads its file whole, in every way"(rig) {
    equal(await tries(rig, "list"), `/files\n/files/notes true ${NOTES.length} None`);
    const checksum = NOTES.reduce((sum, byte) => (Math.imul(sum, 31) + byte) >>> 0, 0);
    equal(await tries(rig, { read: "notes" }), Array(3).fill(`${NOTES.length} ${checksum}`).join());
    equal(await tries(rig, { gulp: "notes" }), "1048576 1048576 0");
  },

  async "g39 g40 it finds no other path, and changes nothing"(rig) {
    equal(await tries(rig, { find: ["notes", "..", "../component.js", "/files/../files.js", "notes/.."] }), "notes");
    equal(await tries(rig, { change: "notes" }), "");
  },
};
