"""A coding agent for the current folder, on OpenAI's SDK. Set OPENAI_API_KEY. An empty prompt ends it."""

from contextlib import suppress

import openai

import agentcore


def ask_about_project(review: agentcore.Review) -> bool:
    for entry in review.entries:
        print(f"{entry.effect}: {entry.summary}")
    return input("Trust this project? [y/N] ") == "y"


def ask_about_call(decision: agentcore.Decision) -> bool:
    return input(f"{decision.reason}\nAllow {decision.tool} {decision.input}? [y/N] ") == "y"


client = openai.OpenAI()
with suppress(EOFError), agentcore.Workspace(".", consent=ask_about_project) as workspace:
    session = workspace.session(format="openai-responses", standard_tools=True, approve=ask_about_call)
    start = session.start()
    for line in start.messages:
        print(line)
    history = []
    while text := input("> ").strip():
        step = session.prompt(text)
        while True:
            history += step.history
            for line in filter(None, [step.text, *step.messages]):
                print(line)
            if step.status != "continue":
                break
            reply = client.responses.create(
                model="gpt-5.4", instructions=start.system, tools=start.tools, input=history
            )
            step = session.answer(reply.to_dict())
