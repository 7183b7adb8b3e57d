// A tool loop on the official Anthropic SDK.
import Anthropic from "@anthropic-ai/sdk";
import * as files from "./files.ts";

const client = new Anthropic({ baseURL: files.proxy, defaultHeaders: files.session });
const tool: Anthropic.Tool = {
  name: "read_file",
  description: files.description,
  input_schema: { ...files.input.toJSONSchema(), type: "object" },
};
const messages: Anthropic.MessageParam[] = [{ role: "user", content: files.task }];

for (;;) {
  const { data: reply, response } = await client.messages
    .create({
      model: "claude-opus-5-6",
      max_tokens: 4096,
      cache_control: { type: "ephemeral" },
      system: files.prompt,
      tools: [tool],
      messages,
    })
    .withResponse();
  files.report(response.headers);

  const results: Anthropic.ToolResultBlockParam[] = [];
  for (const block of reply.content) {
    if (block.type === "tool_use") {
      results.push({ type: "tool_result", tool_use_id: block.id, content: await files.read(block.input) });
    }
  }
  if (results.length === 0) {
    console.log(reply.content.map((block) => (block.type === "text" ? block.text : "")).join(""));
    break;
  }
  messages.push({ role: "assistant", content: reply.content }, { role: "user", content: results });
}
