// The clients in Node: `node_client.mjs NAME TASK`. It runs the loop of `src/lib.rs`, on one event loop.

import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { setTimeout } from "node:timers/promises";
import { crc32 } from "node:zlib";

const loadHost = async (target) => (await import("tolmach")).Host.load(target);
const atVendor = (baseURL) => ({ baseURL, apiKey: process.env.VENDOR_KEY });

async function joined(items, textOf) {
  let text = "";
  for await (const item of items) text += textOf(item) ?? "";
  return text;
}

async function native(target, body) {
  const host = await loadHost(target);
  if (body.stream) return () => joined(host.generate(body), (event) => (event.type === "text" ? event.text : ""));
  return async () => (await host.generate(body).answer()).text;
}

async function aiSdk(options, body) {
  const { generateText, streamText } = await import("ai");
  const { createOpenAI } = await import("@ai-sdk/openai");
  const [system, ...messages] = body.messages;
  const request = { model: createOpenAI(options).chat(body.model), instructions: system.content, messages };
  if (body.stream) return () => joined(streamText(request).textStream, String);
  return async () => (await generateText(request)).text;
}

async function openai(options, body) {
  const { OpenAI } = await import("openai");
  const { completions } = new OpenAI(options).chat;
  if (body.stream) return async () => joined(await completions.create(body), (chunk) => chunk.choices[0]?.delta.content);
  return async () => (await completions.create(body)).choices[0].message.content;
}

/** Each gives a function that makes one call, and gives the text of its answer. */
const CLIENTS = {
  native,
  ai: (target, body) => aiSdk(atVendor(target), body),
  openai: (target, body) => openai(atVendor(target), body),
  "ai-fetch": async (target, body) => aiSdk((await loadHost(target)).openai(), body),
  "openai-fetch": async (target, body) => openai((await loadHost(target)).openai(), body),
};

const { target, body, pace, checksum } = JSON.parse(readFileSync(process.argv[3], "utf8"));
const client = await CLIENTS[process.argv[2]](target, body);
const prompts = createInterface(process.stdin)[Symbol.asyncIterator]();

async function repeat(calls, delaySeconds) {
  await setTimeout(delaySeconds * 1e3);
  const end = performance.now() + pace.seconds * 1e3;
  const latencies = [];
  for (let sent; latencies.length < calls && (sent = performance.now()) < end; ) {
    const text = await client();
    latencies.push(performance.now() - sent);
    if (crc32(text) !== checksum) throw new Error("the answer is not the one that the vendor gave");
  }
  return latencies;
}

async function together(calls) {
  const delays = Array.from({ length: pace.clients }, (_, index) => (pace.spread * index) / pace.clients);
  return (await Promise.all(delays.map((delay) => repeat(calls, delay)))).flat();
}

async function pause(report) {
  console.log(JSON.stringify(report));
  await prompts.next();
}

// All clients warm up, since V8 takes thousands of calls to optimise a program.
await together(pace.warm_up);
await pause("ready");

const started = performance.now();
const latencies = (await together(pace.calls)).sort((a, b) => a - b);
const seconds = (performance.now() - started) / 1e3;
const [p50_ms, p99_ms, max_ms] = [50, 99, 100].map((percent) => latencies[Math.floor(((latencies.length - 1) * percent) / 100)]);
await pause({ calls: latencies.length, seconds, p50_ms, p99_ms, max_ms });
