// Makes a call, and then has a child of `fork` and two workers of `cluster` make theirs.

const { fork } = require("node:child_process");
const cluster = require("node:cluster");
const { once } = require("node:events");
const { Host } = require("tolmach");

async function main() {
  const host = await Host.load(JSON.parse(process.env.CONFIG));
  const echo = async (content) => (await host.generate({ messages: [{ role: "user", content }] }).answer()).text;
  if (process.send) {
    process.send(await echo(cluster.isWorker ? "worker" : "child"), () => process.disconnect());
    return;
  }
  console.log(await echo("parent"));
  const children = [fork(__filename), cluster.fork(), cluster.fork()];
  const ends = children.map((child) => Promise.all([once(child, "message"), once(child, "exit")]));
  for (const [[said], [code]] of await Promise.all(ends)) console.log(said, code);
  console.log(await echo("parent"));
}

main();
