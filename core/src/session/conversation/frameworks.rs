//! The same turn for a framework, which owns the loop and runs each call by itself.

use serde_json::Value;

use super::batch::{Batch, Executor, Progress};
use super::turn::Turn;
use super::{Step, StepStatus};
use crate::runtime::lock;
use crate::session::calls::authorizer::Authorizer;
use crate::session::{Context, Operation, Session, ToolCall};
use crate::wire::{Behavior, Decision, ToolResult, messages};
use crate::{HostFunction, Result};

impl Session {
    /// Takes the model's reply as [`answer`](Self::answer) does, but leaves its calls to [`run_call`](Self::run_call).
    /// The step's `history` has only what the framework lacks, which is a Stop hook's request to go on.
    pub fn observe(&self, reply: Value) -> Operation<Step> {
        self.in_turn(move |turn| async move { turn.observe(&reply).await })
    }

    /// Decides a call, and returns the decision only if a person must approve it and the session has no `approve` service.
    /// After their yes, run the call with `approved`.
    pub fn question(&self, call: ToolCall) -> Operation<Option<Decision>> {
        self.operate(|context| async move {
            if context.session.service(crate::Service::Approve).is_some() {
                return Ok(None);
            }
            let decision = Authorizer::start(context, call).await.authorize().await?;
            Ok((decision.behavior == Behavior::Ask).then_some(decision))
        })
    }

    /// Runs one call as [`call_tool`](Self::call_tool) does. The result's `content` also holds all the context for the
    /// model, so it is all that a framework has to pass on. After the last call of a reply, PostToolBatch fires.
    pub fn run_call(&self, call: ToolCall, run: Option<HostFunction>) -> Operation<ToolResult> {
        self.operate(|context| async move { context.run_call(call, run).await })
    }
}

impl Turn {
    async fn observe(mut self, reply: &Value) -> Result<Step> {
        let reply = self.read(reply).await?;
        // A framework gives no result for a call that it has refused by itself.
        if self.state().batch.is_some() {
            let executor = Executor { context: &self.context, may_wait: false };
            executor.end_all_calls();
            executor.finish(&mut self.step).await?;
            self.state().batch = None;
        }
        self.show(&reply).await?;
        if reply.calls().next().is_none() {
            return self.stop(&reply).await;
        }
        let mut batch = Batch::new(&self.context, &reply);
        batch.is_observed = true;
        self.state().batch = Some(batch);
        Ok(self.conclude(StepStatus::Continue, Vec::new()))
    }
}

impl Context {
    async fn run_call(self, call: ToolCall, run: Option<HostFunction>) -> Result<ToolResult> {
        let (executor, conversation) = (Executor { context: &self, may_wait: false }, &self.session.0.conversation);
        let mut result = self.call_tool(call, run).await?;
        let observed = |batch: &Batch| batch.position(&result.decision.id).filter(|_| batch.is_observed);
        let position = lock(conversation).batch.as_ref().and_then(observed);
        let mut extra = executor.context_of(&result).await;
        let mut turn = Turn { context: self.clone(), step: Step::default() };
        // Only one of several calls that end at once finds the batch newly finished.
        if position.is_some_and(|at| executor.store(at, &result, Vec::new())) {
            if let Progress::Finished { blocks, stops } = executor.finish(&mut turn.step).await? {
                extra.extend(blocks.into_iter().filter(|block| block["type"] != "tool_result"));
                result.stopped |= stops;
            }
            lock(conversation).batch = None;
        }
        extra.extend(turn.news());
        result.content.extend(extra.iter().filter_map(|block| messages::to_mcp_block(block).as_object().cloned()));
        result.context.clear();
        turn.step.messages.splice(..0, std::mem::take(&mut result.messages));
        turn.step.report(Vec::new(), &result.failures);
        Ok(ToolResult { messages: turn.step.messages, ..result })
    }
}
