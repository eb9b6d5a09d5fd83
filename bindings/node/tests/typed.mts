// A program that uses the public types. It is only type-checked.

import { createAnthropic } from "@ai-sdk/anthropic";
import { createOpenAI } from "@ai-sdk/openai";
import Anthropic from "@anthropic-ai/sdk";
import { GoogleGenAI } from "@google/genai";
import { ChatOpenAI } from "@langchain/openai";
import OpenAI from "openai";
import { approve, dumpHistory, Host, loadHistory, type Provider, type RequestMessage, TolmachError } from "tolmach";

const host = await Host.load({ providers: { echo: {} } });

export const clients = [
  new OpenAI(host.openai()),
  new Anthropic(host.anthropic()),
  new GoogleGenAI(host.google()),
  createOpenAI(host.openai()),
  createAnthropic({ apiKey: "unused", fetch: host.fetch }),
  new ChatOpenAI({ model: "chat", apiKey: "unused", configuration: host.openai() }),
];

export async function chat(provider: Provider, stored: string, signal: AbortSignal): Promise<string> {
  const messages: RequestMessage[] = [...loadHistory(stored), { role: "user", content: "Hi" }];
  const call = provider.generate({ messages, tools: [{ name: "f" }], tool_choice: { name: "f" } }, { signal });
  try {
    for await (const event of call) {
      if (event.type === "text") event.text satisfies string;
      if (event.type === "bytes") event.bytes satisfies Uint8Array;
      if (event.type === "done") event.attempts[0].cost_usd satisfies number | null;
      // @ts-expect-error: a failure is thrown.
      if (event.type === "error") break;
    }
  } catch (error) {
    if (error instanceof TolmachError && error.code === "rate-limit") error.retry_after_ms satisfies number | null | undefined;
  }
  const { message, tool_calls } = await call.answer();
  tool_calls[0].arguments satisfies string;
  message.parts[0].body.text satisfies string | undefined;
  return dumpHistory([...messages, message]);
}

export async function install(component: Uint8Array, posted: URLSearchParams): Promise<Provider> {
  const upload = await host.loadUpload(component, approve(await host.examineUpload(component)));
  const { settings } = await upload.readForm(posted);
  return upload.provider("ann", settings, async () => "key");
}

host.transcribe({ audio: { media_type: "audio/wav", source: { bytes: Buffer.alloc(1) } } });
// @ts-expect-error: there is no such setting.
host.generate({ max_tokens: 1 });
// @ts-expect-error: there is no such role.
host.generate({ messages: [{ role: "tool", content: "Hi" }] });
// @ts-expect-error: the recording is missing.
host.transcribe({});
