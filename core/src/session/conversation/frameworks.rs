//! The same turn for a framework, which owns the loop and runs each call by itself.

use std::mem;

use serde_json::Value;

use super::batch::{Batch, Executor, NOT_RUN, Progress};
use super::turn::Turn;
use super::{Halt, Step, StepStatus};
use crate::runtime::lock;
use crate::session::{Context, Operation, Session, ToolCall};
use crate::wire::{Behavior, Decision, Outcome, ReasonKind, ToolResult, messages};
use crate::{HostFunction, Result};

const STOPPED: &str = "A hook stopped the agent.";

impl Session {
    /// Takes the model's reply as [`answer`](Self::answer) does, but leaves its calls to [`run_call`](Self::run_call).
    /// The step's `history` has only what the framework lacks, which is a Stop hook's request to go on.
    pub fn observe(&self, reply: Value) -> Operation<Step> {
        self.in_turn(move |turn| async move { turn.observe(&reply, true).await })
    }

    /// The same as [`observe`](Self::observe), for a framework that decides by itself which reply is the last. It never
    /// fires Stop, so call [`stop`](Self::stop) when the framework's run ends.
    pub fn observe_only(&self, reply: Value) -> Operation<Step> {
        self.in_turn(move |turn| async move { turn.observe(&reply, false).await })
    }

    /// Fires Stop for the run's final `answer`, unless a hook has ended the turn already. If the status is `continue`,
    /// give the model the step's `history`.
    pub fn stop(&self, answer: &str) -> Operation<Step> {
        let answer = answer.to_owned();
        self.in_turn(move |mut turn| async move {
            turn.ensure_started().await?;
            turn.context.close_batch(&mut turn.step).await?;
            let is_halted = turn.state().halt.is_some();
            if is_halted { Ok(turn.conclude(StepStatus::Done, Vec::new())) } else { turn.stop(&answer).await }
        })
    }

    /// Call this before each request to the model. It ends the calls that the framework has answered by itself, such as
    /// one that a person refused. Give the model the outcome's `context`, or end the run if it is `stopped`.
    pub fn proceed(&self) -> Operation<Outcome> {
        self.operate(|context| async move { context.proceed().await })
    }

    /// Decides a call, and returns the decision only if a person must approve it. After their yes, run the call with
    /// `approved`. A host that leaves questions to the `approve` service does not call this.
    pub fn question(&self, call: ToolCall) -> Operation<Option<Decision>> {
        self.operate(|context| async move { context.question(call, Behavior::Ask).await })
    }

    /// The same as [`question`](Self::question), for a tool that always needs a person. It returns the decision unless
    /// the call is refused.
    pub fn question_always(&self, call: ToolCall) -> Operation<Option<Decision>> {
        self.operate(|context| async move { context.question(call, Behavior::Allow).await })
    }

    /// Runs one call as [`call_tool`](Self::call_tool) does. After the last call of a reply, PostToolBatch fires.
    ///
    /// The result's `content` ends with all the context for the model, so it is all that a framework has to pass on.
    /// A framework that keeps its tool's own output adds `context` to that instead. Once a hook has stopped the agent, no
    /// call runs until the next prompt.
    pub fn run_call(&self, call: ToolCall, run: Option<HostFunction>) -> Operation<ToolResult> {
        self.operate(|context| async move { context.run_call(call, run).await })
    }
}

impl Turn {
    async fn observe(mut self, reply: &Value, may_stop: bool) -> Result<Step> {
        let reply = self.read(reply).await?;
        self.context.close_batch(&mut self.step).await?;
        self.show(&reply).await?;
        if reply.calls().next().is_some() {
            let mut batch = Batch::new(&self.context, &reply);
            batch.is_observed = true;
            self.state().batch = Some(batch);
        } else if may_stop {
            return self.stop(&reply.text()).await;
        }
        Ok(self.conclude(StepStatus::Continue, Vec::new()))
    }
}

/// Counts a call as running until it ends or is cancelled.
struct Running<'a>(&'a Session, Option<usize>);

impl<'a> Running<'a> {
    /// `position` is the call's place in the observed reply.
    fn new(session: &'a Session, position: Option<usize>) -> Self {
        lock(&session.0.conversation).running_calls.push(position);
        Self(session, position)
    }

    /// A framework may start all of a reply's calls at once, but a skill must restrict the calls that follow it.
    async fn wait_for_earlier_calls(&self) {
        let Some(own) = self.1 else { return };
        let must_wait = || {
            let state = lock(&self.0.0.conversation);
            let follows = |earlier: &usize| state.batch.as_ref().is_some_and(|batch| batch.must_follow(*earlier, own));
            state.running_calls.iter().flatten().any(follows)
        };
        loop {
            let ended = self.0.0.call_ended.notified();
            if !must_wait() {
                return;
            }
            ended.await;
        }
    }
}

impl Drop for Running<'_> {
    fn drop(&mut self) {
        let calls = &mut lock(&self.0.0.conversation).running_calls;
        calls.iter().position(|own| *own == self.1).map(|at| calls.remove(at));
        self.0.0.call_ended.notify_waiters();
    }
}

fn texts(blocks: &[Value]) -> Vec<String> {
    blocks.iter().filter_map(|block| block["text"].as_str().map(str::to_owned)).collect()
}

impl Context {
    fn executor(&self) -> Executor<'_> {
        Executor { context: self, may_wait: false }
    }

    /// The first reason to end the turn is the one that is kept.
    fn halt(&self, reason: Option<&String>, call: Option<&str>) {
        let reason = reason.map_or(STOPPED, String::as_str).to_owned();
        lock(&self.session.0.conversation).halt.get_or_insert(Halt { reason, call: call.map(str::to_owned) });
    }

    /// The call that ended the turn still passes the gate, so that its result has what its hooks said.
    fn is_halted_for(&self, call: &ToolCall) -> bool {
        let conversation = lock(&self.session.0.conversation);
        conversation.halt.as_ref().is_some_and(|halt| halt.call.is_none() || halt.call != call.id)
    }

    fn position_of(&self, id: Option<&str>) -> Option<usize> {
        lock(&self.session.0.conversation).batch.as_ref().filter(|batch| batch.is_observed)?.position(id?)
    }

    /// A person is asked if the verdict is between `least` and `ask`.
    async fn question(self, call: ToolCall, least: Behavior) -> Result<Option<Decision>> {
        if self.is_halted_for(&call) {
            return Ok(None);
        }
        let Some(decision) = self.preview(call.clone()).await? else { return Ok(None) };
        if decision.stopped {
            self.halt(decision.reason.as_ref(), Some(&decision.id));
        }
        if decision.stopped || !(least..=Behavior::Ask).contains(&decision.behavior) {
            return Ok(None);
        }
        if let Some(at) = self.position_of(call.id.as_deref()) {
            self.executor().note_question(at, call, &decision);
        }
        Ok(Some(decision))
    }

    async fn run_call(self, call: ToolCall, run: Option<HostFunction>) -> Result<ToolResult> {
        let (executor, position) = (self.executor(), self.position_of(call.id.as_deref()));
        position.into_iter().for_each(|at| executor.note_start(at));
        let (id, running) = (call.id.clone(), Running::new(&self.session, position));
        running.wait_for_earlier_calls().await;
        let mut result = match self.is_halted_for(&call) {
            true => ToolResult { stopped: true, ..self.refusal_of(call, ReasonKind::Hook, NOT_RUN.into()) },
            false => self.refreshed()?.call_tool(call, run).await?,
        };
        let mut extra = executor.context_of(&mut result).await;
        let mut turn = Turn { context: self.clone(), step: Step::default() };
        turn.step.report(mem::take(&mut result.messages), &[]);
        turn.step.messages.extend(result.decision.reason.clone().filter(|_| result.decision.stopped));
        if result.stopped {
            self.halt(turn.step.messages.last(), None);
        }
        turn.step.report(Vec::new(), &result.failures);
        // Only one of several calls that end at once finds the batch newly finished.
        if self.position_of(id.as_deref()).is_some_and(|at| executor.store(at, &result, Vec::new())) {
            extra.extend(self.finish_batch(&mut turn.step).await?);
        }
        extra.extend(turn.news());
        result.stopped |= lock(&self.session.0.conversation).halt.is_some();
        result.content.extend(extra.iter().filter_map(|block| messages::to_mcp_block(block).as_object().cloned()));
        Ok(ToolResult { messages: turn.step.messages, context: texts(&extra), ..result })
    }

    /// Fires PostToolBatch and lets go of the batch. Returns the context that the framework has not been given.
    async fn finish_batch(&self, step: &mut Step) -> Result<Vec<Value>> {
        let progress = self.executor().finish(step).await?;
        lock(&self.session.0.conversation).batch = None;
        let Progress::Finished { blocks, stops } = progress else { return Ok(Vec::new()) };
        if stops {
            self.halt(step.messages.last(), None);
        }
        Ok(blocks.into_iter().filter(|block| block["type"] != "tool_result").collect())
    }

    /// Ends the calls that the framework never passed to `run_call`. Their context waits for the next message.
    async fn close_batch(&self, step: &mut Step) -> Result<()> {
        if lock(&self.session.0.conversation).batch.is_some() {
            self.executor().end_unseen_calls(step).await?;
            let context = self.finish_batch(step).await?;
            lock(&self.session.0.conversation).queued.extend(context);
        }
        Ok(())
    }

    async fn proceed(self) -> Result<Outcome> {
        let (conversation, mut step) = (&self.session.0.conversation, Step::default());
        // While a call runs, the request is that of an agent inside the tool, and the reply's calls are not over.
        let is_nested = !lock(conversation).running_calls.is_empty();
        if !is_nested && lock(conversation).batch.as_ref().is_some_and(|batch| batch.is_observed) {
            self.close_batch(&mut step).await?;
        }
        let mut conversation = lock(conversation);
        let reason = conversation.halt.as_ref().map(|halt| halt.reason.clone());
        let queued = if is_nested || reason.is_some() { Vec::new() } else { mem::take(&mut conversation.queued) };
        let (stopped, context) = (reason.is_some(), texts(&queued));
        Ok(Outcome { stopped, reason, context, messages: step.messages, ..Outcome::default() })
    }
}
