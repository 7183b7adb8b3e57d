// A streaming tool loop on the official OpenAI SDK, with Chat Completions.
import OpenAI from "openai";
import { ChatCompletionStream } from "openai/lib/ChatCompletionStream";
import * as files from "./files.ts";

const client = new OpenAI({ baseURL: `${files.proxy}/v1`, defaultHeaders: files.session });
const tool: OpenAI.ChatCompletionTool = {
  type: "function",
  function: { name: "read_file", description: files.description, parameters: files.input.toJSONSchema() },
};
const messages: OpenAI.ChatCompletionMessageParam[] = [
  { role: "system", content: files.prompt },
  { role: "user", content: files.task },
];

for (;;) {
  const { data: chunks, response } = await client.chat.completions
    .create({ model: "gpt-5.5", tools: [tool], messages, stream: true })
    .withResponse();
  files.report(response.headers);
  const { content, tool_calls } = await ChatCompletionStream.fromReadableStream(chunks.toReadableStream()).finalMessage();

  if (!tool_calls?.length) {
    console.log(content);
    break;
  }
  messages.push({ role: "assistant", content, tool_calls });
  for (const call of tool_calls) {
    if (call.type === "function") {
      messages.push({ role: "tool", tool_call_id: call.id, content: await files.read(JSON.parse(call.function.arguments)) });
    }
  }
}
