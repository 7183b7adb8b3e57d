"""A tool loop on the official OpenAI SDK, with the Responses API."""

import json
from typing import cast

from openai import OpenAI
from openai.types.responses import FunctionToolParam, ResponseInputParam

import files

client = OpenAI(base_url=f"{files.PROXY}/v1", default_headers=files.SESSION)
tool = FunctionToolParam(
    type="function", name="read_file", description=files.DESCRIPTION, parameters=files.SCHEMA, strict=False
)
# The agent sends the whole history. With previous_response_id there would be nothing to fold.
history: ResponseInputParam = [{"role": "user", "content": files.TASK}]

while True:
    response = client.responses.with_raw_response.create(
        model="gpt-5.5",
        instructions=files.PROMPT,
        tools=[tool],
        input=history,
        store=False,
        include=["reasoning.encrypted_content"],
    )
    files.report(response.headers)
    reply = response.parse()

    calls = [item for item in reply.output if item.type == "function_call"]
    if not calls:
        break
    history += cast(ResponseInputParam, reply.output)
    for call in calls:
        output = files.read_file(json.loads(call.arguments)["path"])
        history.append({"type": "function_call_output", "call_id": call.call_id, "output": output})

print(reply.output_text)
