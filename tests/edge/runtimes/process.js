import { spawn } from "node:child_process";
import { once } from "node:events";

/** Starts a server on a port of its own choice, which `pattern` finds in its output. */
export async function serve(program, args, { pattern = /127\.0\.0\.1:(\d+)/, env, cwd } = {}) {
  const child = spawn(program, args, { cwd, env: { PATH: process.env.PATH, ...env } });
  const closed = once(child, "close");
  let output = "";
  const port = await new Promise((resolve, reject) => {
    closed.then(() => reject(new Error(`${program} ended: ${output}`)), reject);
    for (const stream of [child.stdout, child.stderr]) {
      stream.on("data", (text) => {
        output += text;
        if (pattern.test(output)) resolve(pattern.exec(output)[1]);
      });
    }
  });
  return { url: `http://127.0.0.1:${port}`, output: () => output, stop: () => (child.kill("SIGKILL"), closed) };
}
