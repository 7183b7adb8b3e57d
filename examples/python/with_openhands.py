"""An agent on the OpenHands SDK, with one tool of its own."""

import os
from collections.abc import Sequence
from typing import Any, Self

from openhands.sdk import LLM, Action, Agent, BaseConversation, Conversation, Observation, Tool, ToolDefinition
from openhands.sdk.conversation.response_utils import get_agent_final_response
from openhands.sdk.llm import LLMResponse
from openhands.sdk.tool import ToolExecutor, register_tool

import files


class ReadFile(Action):
    path: str


class FileText(Observation):
    pass


class Reader(ToolExecutor[ReadFile, FileText]):
    def __call__(self, action: ReadFile, conversation: object = None) -> FileText:
        return FileText.from_text(files.read_file(action.path))


class ReadFileTool(ToolDefinition[ReadFile, FileText]):
    @classmethod
    def create(cls, conv_state: object = None) -> Sequence[Self]:
        return [cls(description=files.DESCRIPTION, action_type=ReadFile, executor=Reader())]


register_tool(ReadFileTool.name, ReadFileTool)


class ReportingLLM(LLM):
    """Reads the headers that LiteLLM keeps with each reply. A plain LLM works too."""

    def generate(self, *args: Any, **kwargs: Any) -> LLMResponse:
        reply = super().generate(*args, **kwargs)
        headers = reply.raw_response._hidden_params["additional_headers"]
        files.report({name.removeprefix("llm_provider-"): value for name, value in headers.items()})
        return reply


llm = ReportingLLM(
    model="anthropic/claude-opus-5-6",
    api_key=os.environ["ANTHROPIC_API_KEY"],
    base_url=files.PROXY,
    extra_headers=files.SESSION,
)
# A condenser would replace old turns with a summary, which is what Unelide spares you.
agent = Agent(llm=llm, tools=[Tool(name=ReadFileTool.name)], system_prompt=files.PROMPT, condenser=None)

conversation: BaseConversation = Conversation(agent, workspace=".", visualizer=None)
conversation.send_message(files.TASK)
conversation.run()
print(get_agent_final_response(conversation.state.events))
