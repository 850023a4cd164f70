//! The calls of one reply: how far each has come, and how they are run.
//!
//! A batch lives in the session and not in the operation that runs it. So a cancelled operation or a saved session
//! still knows which calls have run, and every call gets a result.

use std::time::Instant;

use agentcore_policy::Action;
use futures::StreamExt;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Resolution, Step};
use crate::runtime::lock;
use crate::session::agents::delegation::{Delegated, Subagent};
use crate::session::calls::authorizer::Asking;
use crate::session::calls::tools::{Gate, Runner};
use crate::session::{Context, ToolCall};
use crate::source::Owner;
use crate::wire::messages::{self, Reply};
use crate::wire::{self, Behavior, Decision, Event, Object, ReasonKind, ToolResult, text_block};
use crate::{Result, limits};

pub(super) const NOT_RUN: &str = "This call was not run, because the turn ended first.";
const UNSEEN: &str = "The framework refused this call or answered it by itself.";
const INTERRUPTED: &str = "This call was interrupted. It may have had some or all of its effect.";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(in crate::session) struct Batch {
    /// The reply in the provider's shape, until the host has been given it.
    pub(super) undelivered: Vec<Value>,
    calls: Vec<Call>,
    /// A framework runs the calls, and makes the history itself.
    pub(super) is_observed: bool,
    /// The digest of the reply as the host gave it.
    #[serde(default)]
    pub(super) digest: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Call {
    id: String,
    tool: String,
    input: Value,
    /// It only reads, so it may overlap with neighbours that do the same.
    overlaps: bool,
    stage: Stage,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Stage {
    Queued,
    /// A person has been shown this decision.
    Waiting(Box<Decision>),
    /// A framework has been told to put this decision to a person.
    Asked(Box<Decision>),
    Running,
    /// The call started a subagent, and one of that agent's calls waits.
    Delegated(Box<Decision>, Box<Subagent>),
    Done {
        result: Value,
        context: Vec<Value>,
        stops: bool,
    },
}

/// A person's answer, with the id of the call that it is for.
pub(in crate::session) type Answered<'a> = (&'a str, &'a Resolution);

/// What running a batch came to.
pub(in crate::session) enum Progress {
    Waiting,
    /// These blocks make the next user message. With `stops`, the turn ends after it.
    Finished {
        blocks: Vec<Value>,
        stops: bool,
    },
}

/// Sets off text that does not come from the user.
pub(in crate::session) fn reminder(text: impl AsRef<str>) -> Value {
    text_block(format!("<system-reminder>\n{}\n</system-reminder>", text.as_ref())).into()
}

impl Call {
    fn pending(&self) -> Vec<Decision> {
        match &self.stage {
            Stage::Waiting(decision) => vec![Decision::clone(decision)],
            Stage::Delegated(_, subagent) => subagent.pending(),
            _ => Vec::new(),
        }
    }

    fn is_done(&self) -> bool {
        matches!(self.stage, Stage::Done { .. })
    }
}

impl Batch {
    pub fn new(context: &Context, reply: &Reply) -> Self {
        let call = |call: messages::Call<'_>| Call {
            id: call.id.to_owned(),
            tool: call.name.to_owned(),
            input: call.input.clone(),
            overlaps: call.input.as_object().is_some_and(|input| context.view.only_reads(call.name, input)),
            stage: Stage::Queued,
        };
        Self {
            undelivered: reply.history.clone(),
            calls: reply.calls().map(call).collect(),
            is_observed: false,
            digest: String::new(),
        }
    }

    pub fn pending(&self) -> Vec<Decision> {
        self.calls.iter().flat_map(Call::pending).collect()
    }

    /// Returns the tools that the pending call `id` needs: its own, and `Agent` if a subagent made it.
    pub(super) fn tools_for(&self, id: &str) -> Vec<String> {
        let holder =
            self.calls.iter().find_map(|call| Some((call, call.pending().into_iter().find(|own| own.id == id)?)));
        holder.map(|(call, pending)| vec![call.tool.clone(), pending.tool]).unwrap_or_default()
    }

    pub fn open_ids(&self) -> impl Iterator<Item = String> {
        self.calls.iter().filter(|call| !call.is_done()).map(|call| call.id.clone())
    }

    /// Returns whether the call at `later` must wait for the one at `earlier`.
    pub(super) fn must_follow(&self, earlier: usize, later: usize) -> bool {
        earlier < later && self.calls.get(earlier..=later).is_some_and(|calls| !calls.iter().all(|call| call.overlaps))
    }

    /// Returns the position of the unfinished call `id`.
    pub(super) fn position(&self, id: &str) -> Option<usize> {
        self.calls.iter().position(|call| call.id == id && !call.is_done())
    }

    fn is_finished(&self) -> bool {
        self.calls.iter().all(Call::is_done)
    }

    /// Returns each call's result, and then the context that came with them.
    pub(super) fn blocks(&self) -> Vec<Value> {
        let (mut results, mut contexts) = (Vec::new(), Vec::new());
        for call in &self.calls {
            if let Stage::Done { result, context, .. } = &call.stage {
                results.push(result.clone());
                contexts.extend_from_slice(context);
            }
        }
        [results, contexts].concat()
    }

    fn stops(&self) -> bool {
        self.calls.iter().any(|call| matches!(call.stage, Stage::Done { stops: true, .. }))
    }

    /// Returns the unfinished calls that may run now: the first one, and the neighbours that it overlaps with.
    fn window(&self) -> Vec<usize> {
        let Some(first) = self.calls.iter().position(|call| !call.is_done()) else { return Vec::new() };
        let length = self.calls[first..].iter().take_while(|call| call.overlaps).count().max(1);
        (first..first + length).filter(|&at| !self.calls[at].is_done()).collect()
    }
}

/// Runs the batch of one session.
pub(in crate::session) struct Executor<'a> {
    pub context: &'a Context,
    /// With nobody to ask, a call waits and is not denied.
    pub may_wait: bool,
}

impl Executor<'_> {
    fn with_batch<T: Default>(&self, work: impl FnOnce(&mut Batch) -> T) -> T {
        lock(&self.context.session.0.conversation).batch.as_mut().map(work).unwrap_or_default()
    }

    fn stops(&self) -> bool {
        self.context.is_stopped() || self.with_batch(|batch| batch.stops())
    }

    fn set_stage(&self, at: usize, stage: Stage) {
        self.with_batch(|batch| batch.calls.get_mut(at).map(|call| call.stage = stage));
    }

    /// Runs the calls in order, as far as that goes without a person. The batch stays in the session.
    pub async fn run(&self, mut answered: Option<Answered<'_>>, step: &mut Step) -> Result<Progress> {
        self.end_calls(NOT_RUN, |stage| matches!(stage, Stage::Running));
        loop {
            if self.stops() {
                self.end_all_calls();
            }
            let window = self
                .with_batch(|batch| Vec::from_iter(batch.window().into_iter().map(|at| (at, batch.calls[at].clone()))));
            if window.is_empty() {
                return self.finish(step).await;
            }
            let mut runs = Vec::new();
            for (at, call) in window {
                let own = answered.take_if(|(id, _)| call.pending().iter().any(|pending| pending.id == *id));
                runs.push(Box::pin(self.advance(at, call, own)));
            }
            let mut results = futures::stream::iter(runs).buffered(limits::OVERLAPPING_CALLS);
            let mut is_waiting = false;
            while let Some(result) = results.next().await {
                match result? {
                    Some(result) => step.add_call(result),
                    None => is_waiting = true,
                }
            }
            if is_waiting && !self.stops() {
                return Ok(Progress::Waiting);
            }
        }
    }

    /// Gives an error as the result of each unfinished call whose stage `is_chosen`. `cause` is the text for a call
    /// that has not started.
    fn end_calls(&self, cause: &str, is_chosen: impl Fn(&Stage) -> bool) {
        let calls = self.with_batch(|batch| batch.calls.clone());
        for (at, call) in calls.iter().enumerate().filter(|(_, call)| !call.is_done() && is_chosen(&call.stage)) {
            let has_started = matches!(call.stage, Stage::Running | Stage::Delegated(..));
            let content = [text_block(if has_started { INTERRUPTED } else { cause })];
            // What hooks said of this call must not count for a later one with the same id.
            lock(&self.context.session.0.family.history).forget(&call.id);
            self.context.session.record_result(&self.context.view, &call.id, &content, true);
            let result = messages::tool_result(&call.id, &content, true);
            self.set_stage(at, Stage::Done { result, context: Vec::new(), stops: false });
        }
    }

    pub(super) fn end_all_calls(&self) {
        self.end_calls(NOT_RUN, |_| true);
    }

    /// The framework may have filled in defaults, and what hooks have said is remembered for that input.
    pub(super) fn note_question(&self, at: usize, ToolCall { tool, input, .. }: ToolCall, decision: &Decision) {
        let (input, stage) = (input.into(), Stage::Asked(decision.clone().into()));
        self.with_batch(|batch| {
            batch.calls.get_mut(at).map(|call| (call.tool, call.input, call.stage) = (tool, input, stage))
        });
    }

    pub(super) fn note_start(&self, at: usize) {
        self.set_stage(at, Stage::Running);
    }

    /// Ends the calls that a framework has left. One that it was told to ask about has been refused by the person.
    pub(super) async fn end_unseen_calls(&self, step: &mut Step) -> Result<()> {
        for (at, call) in self.with_batch(|batch| batch.calls.clone()).into_iter().enumerate() {
            if let (Stage::Asked(shown), Value::Object(input)) = (call.stage, call.input) {
                let (cwd, parts) = (Some(shown.cwd.clone().into()), shown.parts.clone());
                let call = ToolCall { tool: call.tool, input, id: Some(call.id), cwd, parts, approved: false };
                let result = Box::pin(self.context.refreshed()?.decline(call, &shown)).await?;
                step.add_call(self.complete(at, result).await);
            }
        }
        self.end_calls(UNSEEN, |_| true);
        Ok(())
    }

    /// Takes one call as far as it goes, and returns its result unless it waits.
    async fn advance(&self, at: usize, call: Call, answered: Option<Answered<'_>>) -> Result<Option<ToolResult>> {
        let (context, started) = (self.context.refreshed()?, Instant::now());
        let (decision, delegated) = match call.stage {
            Stage::Delegated(_, _) if answered.is_none() => return Ok(None),
            Stage::Delegated(decision, subagent) => {
                self.set_stage(at, Stage::Running);
                (*decision, subagent.resume(&context, answered).await)
            }
            _ => match self.gate(&context, call, answered).await? {
                Gate::Refused(result) => return Ok(Some(self.complete(at, *result).await)),
                Gate::Waiting(decision) => {
                    self.set_stage(at, Stage::Waiting(decision.into()));
                    return Ok(None);
                }
                Gate::Passed(decision, permit, runner) => {
                    self.set_stage(at, Stage::Running);
                    let context = context.refreshed()?;
                    if !matches!(runner, Runner::Agent) {
                        let result = context.run_permitted(decision, permit, runner).await?;
                        return Ok(Some(self.complete(at, result).await));
                    }
                    (decision, Subagent::start(&context, permit, self.may_wait).await)
                }
            },
        };
        match delegated {
            Delegated::Waiting(subagent) => {
                self.set_stage(at, Stage::Delegated(decision.into(), subagent));
                Ok(None)
            }
            Delegated::Ended(ran) => {
                let result = context.refreshed()?.after_run(decision, &Runner::Agent, ran, started).await?;
                Ok(Some(self.complete(at, result).await))
            }
        }
    }

    async fn gate(&self, context: &Context, call: Call, answered: Option<Answered<'_>>) -> Result<Gate> {
        let Call { id, tool, input, stage, .. } = call;
        let call = ToolCall { tool, id: Some(id), ..ToolCall::default() };
        let Value::Object(input) = input else {
            let cause = format!("The input of {} is not a JSON object: {:.200}", call.tool, wire::spell(&input));
            return Ok(context.refuse(call, ReasonKind::InvalidInput, cause));
        };
        let asking = match (&stage, answered) {
            (Stage::Waiting(shown), Some((_, resolution))) => Asking::Answered(shown, resolution),
            _ if self.may_wait => Asking::Later,
            _ => Asking::Now,
        };
        context.gate(ToolCall { input, ..call }, None, asking).await
    }

    async fn complete(&self, at: usize, mut result: ToolResult) -> ToolResult {
        // Nothing below policy has a say in what policy's agent hook concludes.
        if self.context.view.judge == Some(Owner::Policy) {
            result.context.clear();
            if result.decision.behavior != Behavior::Allow {
                result.content = vec![text_block("This call is not allowed.")];
            }
        }
        let context = self.context_of(&mut result).await;
        self.store(at, &result, context);
        result
    }

    /// Returns the blocks that go to the model beside a result: hooks' context, and a skill's files.
    pub(super) async fn context_of(&self, result: &mut ToolResult) -> Vec<Value> {
        let (mut blocks, mut said) = (Vec::from_iter(result.context.iter().map(reminder)), Step::default());
        if let Some(skill) = result.invocation.as_ref().filter(|_| !result.replaced) {
            blocks.extend(self.context.attach(&skill.files, &mut said).await.unwrap_or_default());
        }
        result.messages.append(&mut said.messages);
        result.stopped |= self.context.is_stopped();
        blocks
    }

    /// Stores the result of the call at `at`, and returns whether that was the last to end.
    pub(super) fn store(&self, at: usize, result: &ToolResult, context: Vec<Value>) -> bool {
        let block = messages::tool_result(&result.decision.id, &result.content, result.error);
        let stage = Stage::Done { result: block, context, stops: result.stopped };
        self.with_batch(|batch| batch.calls.get_mut(at).map(|call| call.stage = stage).is_some() && batch.is_finished())
    }

    /// Fires PostToolBatch for a batch whose calls have all ended.
    pub(super) async fn finish(&self, step: &mut Step) -> Result<Progress> {
        let mut context = self.context.refreshed()?;
        let (mut blocks, mut stops) = (self.with_batch(|batch| batch.blocks()), self.stops());
        if context.view.judge.is_none() && context.view.hooks_of(Event::PostToolBatch).next().is_some() {
            let calls = self.with_batch(|batch| batch.calls.clone());
            let listed = calls.into_iter().zip(&blocks).map(|(Call { id, tool, input, .. }, result)| {
                let input: Object = input.as_object().cloned().unwrap_or_default();
                let view = &context.view;
                let action = Action::new(&view.policy(), view.full_name(tool), input, view.cwd().to_owned());
                json!({"tool_name": action.tool(), "tool_input": action.input(), "tool_use_id": id, "tool_response": result["content"]})
            });
            let fields = wire::object([("tool_calls", listed.collect())]);
            let mut outcome = context.announce(Event::PostToolBatch, fields).await?;
            step.take_from(&mut outcome);
            stops |= outcome.blocked || outcome.stopped;
            step.messages.extend(outcome.reason);
            blocks.extend(outcome.context.iter().map(reminder));
        }
        Ok(Progress::Finished { blocks, stops })
    }
}
