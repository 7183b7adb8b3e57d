"""A LangGraph agent: a model, its tools, and a loop between them."""

from anthropic import DefaultHttpxClient
from langchain_anthropic import ChatAnthropic
from langchain_core.messages import HumanMessage, SystemMessage
from langchain_core.tools import StructuredTool
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition

import files

tools = [StructuredTool.from_function(files.read_file, description=files.DESCRIPTION)]
model = ChatAnthropic(
    model_name="claude-opus-5-6",
    max_tokens_to_sample=4096,
    timeout=600,
    stop=None,
    base_url=files.PROXY,
    default_headers=files.SESSION,
    http_client=DefaultHttpxClient(event_hooks={"response": [lambda reply: files.report(reply.headers)]}),
).bind_tools(tools)


def ask(state: MessagesState) -> MessagesState:
    # The state keeps every message. It needs no node that trims or summarises them.
    messages = [SystemMessage(files.PROMPT), *state["messages"]]
    return {"messages": [model.invoke(messages, cache_control={"type": "ephemeral"})]}


graph = StateGraph(MessagesState)
graph.add_node("model", ask)
graph.add_node("tools", ToolNode(tools))
graph.add_edge(START, "model")
graph.add_conditional_edges("model", tools_condition)
graph.add_edge("tools", "model")

final = graph.compile().invoke(MessagesState(messages=[HumanMessage(files.TASK)]), {"recursion_limit": 1000})
print(final["messages"][-1].text)
