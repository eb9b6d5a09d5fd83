// It is bundled, as a Worker's dependencies are.

export { createOpenAI } from "@ai-sdk/openai";
export { generateText, streamText } from "ai";
