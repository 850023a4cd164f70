"""What every adapter does with a session, in no framework's terms."""

import json
import logging
from collections.abc import Callable, Iterable, Mapping
from contextlib import nullcontext
from typing import Any, NamedTuple, TypeAlias

from .._session import Session
from .._types import Decision, Notice, Outcome, ToolResult
from ._content import Part, parts_of, text_of
from ._execution import Execution

Show: TypeAlias = Callable[[str], object]
"""Takes a line of text for the user."""

_STOPPED = "A hook stopped the agent."


class Stopped(Exception):  # noqa: N818
    """A hook blocked the prompt or stopped the agent. The message is for the user."""


class Call(NamedTuple):
    """A tool call as the model made it."""

    tool: str
    input: Mapping[str, Any]
    id: str | None


class Reply(NamedTuple):
    """What the model gets for a call."""

    content: list[Part] | None
    """None if the framework's own result stands."""
    context: str
    error: bool

    @property
    def parts(self) -> list[Part]:
        return [*(self.content or []), *filter(None, [self.context])]


def json_of(decision: Decision) -> Any:
    """A decision as plain data, which a framework can store."""
    return json.loads(json.dumps(decision, default=dict))


class Bridge:
    """One conversation's turns. Methods that can wait have an async twin, as the session's do."""

    def __init__(self, session: Session, show: Show | None, pause: bool) -> None:
        self.session = session
        self.has_started = False
        self.stop_reason: str | None = None
        """Set from when a hook ends the turn until the next prompt."""
        self.show = show or logging.getLogger("agentcore").warning
        self._pause = pause
        self._context: list[str] = []

    def take_context(self) -> str:
        """What hooks have said for the model since it was last taken."""
        context, self._context = self._context, []
        return text_of(context)

    def keep_context(self, context: str) -> None:
        """Holds context that had no result to go with, for the next message to the model."""
        self._context.append(context)

    def raise_if_stopped(self) -> None:
        if self.stop_reason is not None:
            raise Stopped(self.stop_reason)

    def instructions(self) -> str:
        listing = self.session.skill_listing()
        return listing and f"These skills can be used through the Skill tool:\n\n{listing}"

    def submit(self, prompt: str, has_history: bool) -> None:
        """Opens a turn. Afterwards `stop_reason` is set if the prompt must be dropped."""
        if fields := self._open(has_history):
            self._started(self.session.emit("SessionStart", fields))
        if self.stop_reason is None:
            self._submitted(prompt, self.session.emit("UserPromptSubmit", {"prompt": prompt}))

    async def asubmit(self, prompt: str, has_history: bool) -> None:
        if fields := self._open(has_history):
            self._started(await self.session.aemit("SessionStart", fields))
        if self.stop_reason is None:
            self._submitted(prompt, await self.session.aemit("UserPromptSubmit", {"prompt": prompt}))

    def _open(self, has_history: bool) -> dict[str, str] | None:
        self.stop_reason = None
        return None if self.has_started else {"source": "resume" if has_history else "startup"}

    def _started(self, outcome: Outcome) -> None:
        self.has_started = True
        self._heed(outcome, outcome.stopped)
        self._context += [*outcome.context, outcome.values.get("initialUserMessage", "")]

    def _submitted(self, prompt: str, outcome: Outcome) -> None:
        self._heed(outcome, outcome.blocked or outcome.stopped)
        if self.stop_reason is None:
            self._context += outcome.context
            self.session.record("user", prompt)

    def question(self, call: Call, insist: bool = False) -> Decision | None:
        """The decision to put to a person, if the framework must pause. `insist` asks about an allowed call too."""
        if self.stop_reason is not None:
            return None
        return self._question(self.session.authorize(call.tool, call.input, id=call.id), insist)

    async def aquestion(self, call: Call, insist: bool = False) -> Decision | None:
        if self.stop_reason is not None:
            return None
        return self._question(await self.session.aauthorize(call.tool, call.input, id=call.id), insist)

    def _question(self, decision: Decision, insist: bool) -> Decision | None:
        if decision.stopped:
            self._heed(decision, True)
            return None
        return decision if {"ask": self._pause or insist, "allow": insist}.get(decision.behavior) else None

    def call(self, call: Call, execution: Execution[Any] | None, approved: bool) -> Reply:
        """Passes the gate, runs the tool and fires the after-hooks. With no `execution`, the tool is the session's."""
        if self.stop_reason is not None:
            return Reply([_STOPPED], "", True)
        with execution.running() if execution else nullcontext():
            run = execution.run if execution else None
            result = self.session.call_tool(call.tool, call.input, run, id=call.id, approved=approved)
        return self._reply(result, execution, self.session.notices())

    async def acall(self, call: Call, execution: Execution[Any] | None, approved: bool) -> Reply:
        if self.stop_reason is not None:
            return Reply([_STOPPED], "", True)
        with execution.running() if execution else nullcontext():
            run = execution.arun if execution else None
            result = await self.session.acall_tool(call.tool, call.input, run, id=call.id, approved=approved)
        return self._reply(result, execution, await self.session.anotices())

    def _reply(self, result: ToolResult, execution: Execution[Any] | None, notices: Iterable[Notice]) -> Reply:
        # That a server is connecting is no news for the user, and the inventory has its state.
        reports: list[ToolResult | Notice] = [result, *(notice for notice in notices if notice.kind != "server")]
        for report in reports:
            self._report(report)
        if result.stopped:
            self.stop_reason = result.messages[-1] if result.messages else _STOPPED
        # After any other error, such as an output that is not JSON, no hook has seen what the tool returned.
        stands = execution and (execution.has_returned_failure if result.error else execution.has_returned)
        context = text_of([self.take_context(), *(text for report in reports for text in report.context)])
        return Reply(None if stands and not result.replaced else parts_of(result.content), context, result.error)

    def stop(self, answer: str) -> str | None:
        """Fires Stop. Gives what to tell the model if the turn must go on."""
        if self.stop_reason is not None:
            return None
        return self._continuation(self.session.emit("Stop", self._answered(answer)))

    async def astop(self, answer: str) -> str | None:
        if self.stop_reason is not None:
            return None
        return self._continuation(await self.session.aemit("Stop", self._answered(answer)))

    def _answered(self, answer: str) -> dict[str, str]:
        self.session.record("assistant", answer)
        return {"last_assistant_message": answer}

    def _continuation(self, outcome: Outcome) -> str | None:
        self._heed(outcome, outcome.stopped)
        if outcome.stopped or not outcome.blocked:
            return None
        return text_of([self.take_context(), outcome.reason or "", *outcome.context]) or "A Stop hook says to go on."

    def _heed(self, result: Outcome | Decision, ends_turn: bool) -> None:
        self._report(result)
        if ends_turn:
            self.stop_reason = result.reason or _STOPPED
            self.show(self.stop_reason)

    def _report(self, result: Outcome | Decision | ToolResult | Notice) -> None:
        for line in [*result.messages, *(f"{failure.hook}: {failure.message}" for failure in result.failures)]:
            self.show(line)
