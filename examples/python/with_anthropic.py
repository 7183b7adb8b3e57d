"""A streaming tool loop on the official Anthropic SDK."""

from anthropic import Anthropic
from anthropic.types import MessageParam, ToolResultBlockParam

import files

client = Anthropic(base_url=files.PROXY, default_headers=files.SESSION)
messages: list[MessageParam] = [{"role": "user", "content": files.TASK}]

while True:
    with client.messages.stream(
        model="claude-opus-5-6",
        max_tokens=4096,
        cache_control={"type": "ephemeral"},
        system=files.PROMPT,
        tools=[{"name": "read_file", "description": files.DESCRIPTION, "input_schema": files.SCHEMA}],
        messages=messages,
    ) as stream:
        files.report(stream.response.headers)
        reply = stream.get_final_message()

    results: list[ToolResultBlockParam] = [
        {"type": "tool_result", "tool_use_id": block.id, "content": files.read_file(str(block.input["path"]))}
        for block in reply.content
        if block.type == "tool_use"
    ]
    if not results:
        break
    messages += [{"role": "assistant", "content": reply.content}, {"role": "user", "content": results}]

print("".join(block.text for block in reply.content if block.type == "text"))
