// A streaming agent on Vercel's AI SDK, which runs the tool loop itself.
import { createAnthropic } from "@ai-sdk/anthropic";
import { isStepCount, streamText, tool } from "ai";
import * as files from "./files.ts";

const anthropic = createAnthropic({ baseURL: `${files.proxy}/v1`, headers: files.session });

const result = streamText({
  model: anthropic("claude-opus-5-6"),
  providerOptions: { anthropic: { cacheControl: { type: "ephemeral" } } },
  instructions: files.prompt,
  prompt: files.task,
  tools: { read_file: tool({ description: files.description, inputSchema: files.input, execute: files.read }) },
  stopWhen: isStepCount(500),
  onStepEnd: ({ response }): void => {
    files.report(new Headers(response.headers));
  },
});

console.log(await result.text);
