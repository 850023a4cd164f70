//! The order of a turn, from the user's prompt to the last Stop.

use std::mem;
use std::sync::MutexGuard;

use serde_json::Value;

use super::batch::{Answered, Batch, Executor, Progress, reminder};
use super::{Conversation, Halt, Phase, Resolution, Start, Step, StepStatus, opening};
use crate::runtime::lock;
use crate::session::Context;
use crate::wire::messages::{self, Reply};
use crate::wire::{self, Event, NoticeKind, Object, Outcome, text_block};
use crate::{Error, ErrorKind, Result};

/// One operation of a conversation, with the step that it has gathered so far.
pub(super) struct Turn {
    pub context: Context,
    pub step: Step,
}

fn trigger_of(trigger: Option<String>) -> Result<Value> {
    match trigger.as_deref().unwrap_or("auto") {
        trigger @ ("auto" | "manual") => Ok(trigger.into()),
        other => Err(Error::invalid_input(format!("trigger: {other:?} is neither auto nor manual"))),
    }
}

/// Returns whether `text` starts as a command does. A path such as `/srv/app` or `/tmp` starts an ordinary prompt.
fn starts_with_command(text: &str) -> bool {
    let word = text.split_whitespace().next().unwrap_or_default();
    let is_name = |name: &str| !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "-_:".contains(c));
    word.strip_prefix('/').is_some_and(is_name) && !std::path::Path::new(word).exists()
}

impl Turn {
    pub fn new(context: Context) -> Result<Self> {
        let turn = Self { context, step: Step::default() };
        let phase = turn.state().phase;
        match phase {
            Phase::Ended => return Err(Error::new(ErrorKind::Closed, "the conversation has ended")),
            Phase::Saved => turn.state().phase = Phase::Started,
            _ => {}
        }
        lock(&turn.context.session.0.transcript).is_complete = true;
        Ok(turn)
    }

    pub fn state(&self) -> MutexGuard<'_, Conversation> {
        lock(&self.context.session.0.conversation)
    }

    fn executor(&self) -> Executor<'_> {
        Executor { context: &self.context, may_wait: true }
    }

    async fn fire<const N: usize>(&mut self, event: Event, fields: [(&str, Value); N]) -> Result<Outcome> {
        self.context = self.context.refreshed()?;
        let mut outcome = Box::pin(self.context.announce(event, wire::object(fields))).await?;
        self.step.take_from(&mut outcome);
        Ok(outcome)
    }

    pub async fn start(mut self, source: Option<String>) -> Result<Start> {
        let start = self.open(source).await?;
        Ok(Start { messages: self.step.messages, ..start })
    }

    /// Fires SessionStart unless this process has, and returns the opening.
    async fn open(&mut self, source: Option<String>) -> Result<Start> {
        if self.state().phase == Phase::New {
            let usual = if self.context.session.0.family.is_resumed { "resume" } else { "startup" };
            let mut outcome = match self.context.session.agent_id() {
                None => self.fire(Event::SessionStart, [("source", source.as_deref().unwrap_or(usual).into())]).await?,
                Some(_) => self.fire(Event::SubagentStart, []).await?,
            };
            let first_message = outcome.values.get("initialUserMessage").and_then(Value::as_str).map(str::to_owned);
            self.step.messages.extend(outcome.reason.take().filter(|_| outcome.stopped));
            self.step.messages.extend(opening::warnings(&self.context));
            let mut state = self.state();
            state
                .queued
                .extend(outcome.context.iter().map(reminder).chain(first_message.map(|text| text_block(text).into())));
            state.phase = if outcome.stopped { Phase::Stopped } else { Phase::Started };
        }
        if let Some(start) = self.state().opening.clone() {
            return Ok(start);
        }
        let format = self.state().format;
        let start = opening::build(&self.context.refreshed()?, format, &mut self.step.messages).await?;
        Ok(self.state().opening.insert(start).clone())
    }

    pub async fn ensure_started(&mut self) -> Result<()> {
        let is_open = |state: &Conversation| state.phase != Phase::New && state.opening.is_some();
        if !is_open(&self.state()) {
            Box::pin(self.open(None)).await?;
        }
        Ok(())
    }

    pub async fn prompt(mut self, text: &str) -> Result<Step> {
        if text.trim().is_empty() {
            return Err(Error::invalid_input("text: a prompt must not be empty"));
        }
        self.ensure_started().await?;
        // The prompt ends the restrictions that the waiting calls were decided under.
        self.executor().end_all_calls();
        self.state().turn_id = uuid::Uuid::new_v4().to_string();
        self.state().halt = None;
        self.state().last_answer = None;
        let is_stopped = mem::replace(&mut self.state().phase, Phase::Started) == Phase::Stopped;
        let said = if is_stopped { None } else { Box::pin(self.submit(text)).await? };
        if is_stopped {
            self.step.messages.push("A SessionStart hook stopped the agent, so the prompt was not sent.".into());
        }
        let results = self.take_batch();
        let Some(said) = said else {
            self.state().halt = self.step.messages.last().map(|reason| Halt { reason: reason.clone(), call: None });
            return Ok(self.conclude(StepStatus::Done, results));
        };
        let queued = mem::take(&mut self.state().queued);
        let news = self.news();
        Ok(self.conclude(StepStatus::Continue, [results, queued, news, said].concat()))
    }

    /// Returns the blocks that the prompt amounts to, or `None` if it is refused.
    async fn submit(&mut self, text: &str) -> Result<Option<Vec<Value>>> {
        let outcome = self.fire(Event::UserPromptSubmit, [("prompt", text.into())]).await?;
        if outcome.blocked || outcome.stopped {
            self.step.messages.push(outcome.reason.unwrap_or_else(|| "A hook blocked the prompt.".into()));
            return Ok(None);
        }
        let (context, mut blocks) = (self.context.refreshed()?, Vec::from_iter(outcome.context.iter().map(reminder)));
        let typed = match text.trim_start().starts_with('/') {
            true => Some(context.invoke_typed(text, false).await),
            false => None,
        };
        match typed {
            Some(Ok(skill)) => {
                drop(context.session.record("user", skill.text.clone().into()));
                self.step.report(skill.messages, &skill.failures);
                (self.step.model, self.step.effort) = (skill.model, skill.effort);
                blocks.extend(skill.context.iter().map(reminder));
                blocks.extend(context.attach(&skill.files, &mut self.step).await?);
                blocks.extend(skill.content.iter().map(messages::from_mcp_block));
            }
            Some(Err(error)) if error.kind == ErrorKind::Closed => return Err(error),
            Some(Err(error)) if error.kind != ErrorKind::UnknownSkill || starts_with_command(text) => {
                self.step.messages.push(format!("The prompt was not sent: {}", error.message));
                return Ok(None);
            }
            _ => {
                drop(context.session.record("user", text.into()));
                blocks.extend(context.attach(&context.mentioned_files(text), &mut self.step).await?);
                blocks.push(text_block(text).into());
            }
        }
        Ok(Some(blocks).filter(|_| !context.is_stopped()))
    }

    /// Takes a batch that nobody will finish. Returns the results that the history still needs.
    fn take_batch(&mut self) -> Vec<Value> {
        self.executor().end_all_calls();
        let Some(batch) = self.state().batch.take().filter(|batch| !batch.is_observed) else { return Vec::new() };
        let blocks = batch.blocks();
        self.step.add_history(batch.undelivered);
        blocks
    }

    /// Returns what background hooks and the watcher have for the model.
    pub fn news(&mut self) -> Vec<Value> {
        let mut blocks = Vec::new();
        // That a server is connecting is no news for the user, and `servers` has its state.
        for notice in self.context.session.take_notices().into_iter().filter(|own| own.kind != NoticeKind::Server) {
            self.step.report(notice.messages, &notice.failures);
            blocks.extend(notice.context.iter().map(reminder));
        }
        blocks
    }

    /// Ends the operation, with `blocks` as the next user message.
    pub fn conclude(mut self, status: StepStatus, blocks: Vec<Value>) -> Step {
        let format = self.state().format;
        self.step.add_history(format.user_messages(blocks));
        Step { status, ..self.step }
    }

    pub async fn read(&mut self, reply: &Value) -> Result<Reply> {
        let format = self.state().format;
        let reply = format.read(reply).map_err(|cause| Error::invalid_input(format!("reply: {cause}")))?;
        self.ensure_started().await?;
        Ok(reply)
    }

    pub async fn answer(mut self, reply: &Value) -> Result<Step> {
        // Only a provider's id tells a reply that is given again from a new one with the same content.
        let (digest, has_id) = (wire::digest_of(reply), reply["id"].is_string());
        let mut reply = self.read(reply).await?;
        if reply.has_unknown_calls {
            return Err(Error::invalid_input("reply: it calls a tool that is not a function, which answer cannot run"));
        }
        let repeated = self.state().last_answer.take().filter(|(last, ..)| has_id && *last == digest);
        if let Some((_, history, status)) = repeated.clone() {
            self.state().last_answer = repeated;
            return Ok(Step { status, history, text: reply.text(), ..self.step });
        }
        let open = self.state().batch.clone().filter(|batch| !batch.is_observed);
        match open {
            // The operation that had this reply was cancelled, and some of its calls may have run.
            Some(batch) if batch.digest == digest => {
                self.step.text = reply.text();
                return self.run_batch(None).await;
            }
            Some(batch) if batch.undelivered.is_empty() => {
                return Err(Error::invalid_input(
                    "the last reply's calls have no results yet; call resolve or prompt first",
                ));
            }
            _ => {}
        }
        // The history has to show the calls of a cancelled operation, since some may have run.
        let (results, format) = (self.take_batch(), self.state().format);
        self.step.add_history(format.user_messages(results));
        // An id must name one call, and some providers leave it empty or use it again.
        let mut taken = self.state().resolved_ids.clone();
        reply.rename_calls(|id| {
            let is_taken = id.is_empty() || taken.iter().any(|own| own == id);
            taken.push(id.to_owned());
            is_taken.then(|| self.context.session.next_call_id())
        });
        self.show(&reply).await?;
        if reply.calls().next().is_none() {
            self.step.add_history(reply.history.clone());
            return self.stop(&reply.text()).await;
        }
        let mut batch = Batch::new(&self.context, &reply);
        batch.digest = digest;
        self.state().batch = Some(batch);
        self.run_batch(None).await
    }

    /// Records a reply, and fires MessageDisplay for its text.
    pub async fn show(&mut self, reply: &Reply) -> Result<()> {
        self.context.session.record_reply(&self.context.view, reply);
        self.step.text = reply.text();
        if !self.step.text.is_empty() && self.context.session.agent_id().is_none() {
            let turn_id = self.state().turn_id.clone();
            let fields = [
                ("turn_id", turn_id.into()),
                ("message_id", uuid::Uuid::new_v4().to_string().into()),
                ("index", 0.into()),
                ("final", true.into()),
                ("delta", reply.text().into()),
            ];
            let outcome = self.fire(Event::MessageDisplay, fields).await?;
            let shown = outcome.values.get("displayContent").and_then(Value::as_str);
            self.step.text = shown.map_or(mem::take(&mut self.step.text), str::to_owned);
        }
        Ok(())
    }

    pub async fn stop(mut self, answer: &str) -> Result<Step> {
        match self.context.refreshed()?.try_to_stop(answer, &mut self.step).await? {
            Some(feedback) => {
                let blocks = [self.news(), vec![text_block(feedback).into()]].concat();
                Ok(self.conclude(StepStatus::Continue, blocks))
            }
            None => Ok(self.conclude(StepStatus::Done, Vec::new())),
        }
    }

    pub async fn resolve(mut self, id: &str, resolution: &Resolution) -> Result<Step> {
        if !self.context.session.pending()?.iter().any(|pending| pending.id == id) {
            return Err(Error::invalid_input(format!(
                "id: no call {id:?} is waiting; it may have been resolved already"
            )));
        }
        // The approval must not be used up on a session that was resumed without its tools.
        let needed = self.state().batch.iter().flat_map(|batch| batch.tools_for(id)).collect::<Vec<_>>();
        if let Some(tool) = needed.iter().find(|tool| resolution.approve && !self.context.can_run(tool)) {
            return Err(Error::invalid_input(format!(
                "this session cannot run {tool}; give it the same tools, options and model as the one that was saved"
            )));
        }
        self.ensure_started().await?;
        {
            let ids = &mut self.state().resolved_ids;
            ids.insert(0, id.to_owned());
            ids.truncate(crate::limits::PENDING_CALLS);
        }
        self.run_batch(Some((id, resolution))).await
    }

    async fn run_batch(mut self, answered: Option<Answered<'_>>) -> Result<Step> {
        if mem::replace(&mut self.state().phase, Phase::Started) == Phase::Stopped {
            self.context.port.note_stop();
        }
        let executor = Executor { context: &self.context, may_wait: true };
        let progress = Box::pin(executor.run(answered, &mut self.step)).await?;
        let reply = self.state().batch.as_mut().map(|batch| mem::take(&mut batch.undelivered));
        self.step.add_history(reply.unwrap_or_default());
        match progress {
            Progress::Waiting => {
                self.step.pending = self.context.session.pending()?;
                Ok(self.conclude(StepStatus::Waiting, Vec::new()))
            }
            Progress::Finished { blocks, stops } => {
                let digest = self.state().batch.take().map(|batch| batch.digest).filter(|_| answered.is_none());
                let queued = mem::take(&mut self.state().queued);
                let (blocks, session) = ([blocks, queued, self.news()].concat(), self.context.session.clone());
                let step = self.conclude(if stops { StepStatus::Done } else { StepStatus::Continue }, blocks);
                lock(&session.0.conversation).last_answer =
                    digest.map(|digest| (digest, step.history.clone(), step.status));
                Ok(step)
            }
        }
    }

    fn refuse_open_calls(&self) -> Result<()> {
        match self.state().batch.as_ref().is_some_and(|batch| !batch.is_observed) {
            true => Err(Error::invalid_input(
                "the last reply's calls have no results yet, so the history cannot be compacted",
            )),
            false => Ok(()),
        }
    }

    pub async fn before_compact(mut self, trigger: Option<String>, instructions: Option<String>) -> Result<Outcome> {
        self.refuse_open_calls()?;
        let fields = wire::object([("trigger", trigger_of(trigger)?), ("custom_instructions", instructions.into())]);
        self.context.announce(Event::PreCompact, fields).await
    }

    pub async fn after_compact(mut self, summary: String, trigger: Option<String>) -> Result<Step> {
        self.refuse_open_calls()?;
        let mut blocks = vec![text_block(format!("The conversation so far, in summary:\n\n{summary}")).into()];
        let fields = [("trigger", trigger_of(trigger)?), ("compact_summary", summary.into())];
        let compacted = self.fire(Event::PostCompact, fields).await?;
        let started = self.fire(Event::SessionStart, [("source", "compact".into())]).await?;
        blocks.extend(compacted.context.iter().chain(&started.context).map(reminder));
        self.step.messages.extend(started.reason.filter(|_| started.stopped));
        Ok(self.conclude(if started.stopped { StepStatus::Done } else { StepStatus::Continue }, blocks))
    }
}

impl Context {
    /// Fires Stop for a reply without calls. Returns what to tell the model, if a hook wants it to go on.
    pub(in crate::session) async fn try_to_stop(&mut self, answer: &str, step: &mut Step) -> Result<Option<String>> {
        let fields: Object = wire::object([("last_assistant_message", answer.into())]);
        let mut outcome = Box::pin(self.announce(Event::Stop, fields)).await?;
        step.take_from(&mut outcome);
        if !outcome.blocked {
            step.messages.extend(outcome.reason.filter(|_| outcome.stopped));
            return Ok(None);
        }
        let said: Vec<_> = outcome.reason.into_iter().chain(outcome.context).collect();
        let feedback = if said.is_empty() { "Go on.".into() } else { said.join("\n") };
        drop(self.session.record("user", feedback.as_str().into()));
        Ok(Some(feedback))
    }
}
