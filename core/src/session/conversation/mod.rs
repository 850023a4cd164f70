//! The conversation API. It owns the order of a turn, so that a host cannot leave out a step and lose a guard.
//!
//! The host keeps its model, its history and its loop. Each operation returns a [`Step`], which says what to add to
//! the history and what to do next.

mod attachments;
pub(super) mod batch;
mod frameworks;
mod opening;
mod step;
mod turn;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use self::batch::Batch;
pub use self::step::{Resolution, Start, Step, StepStatus};
use self::turn::Turn;
use super::skills::renders::Renders;
use super::{Context, Operation, Session};
use crate::runtime::lock;
use crate::wire::{self, Decision, Event, Format, Outcome};
use crate::{Error, Result};

/// What a session remembers of its conversation between operations.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Conversation {
    pub format: Format,
    /// The system prompt and the tools, which never change once they are given.
    opening: Option<Start>,
    /// Blocks for the model that wait for the next user message.
    queued: Vec<Value>,
    /// The calls of the last reply, until the host has been given their results.
    pub batch: Option<Batch>,
    turn_id: String,
    /// It is set from when a hook ends the turn until the next prompt, because a framework's loop goes on by itself.
    #[serde(default)]
    halt: Option<Halt>,
    /// The calls of a framework's that are running now, each with its place in the observed reply.
    #[serde(skip)]
    running_calls: Vec<Option<usize>>,
    /// The latest ids that a person has answered. No later call gets one, so a repeated answer cannot approve another call.
    #[serde(default)]
    resolved_ids: Vec<String>,
    /// The last reply whose calls have all ended, by its digest, with the history that it gave and whether that ended the turn.
    #[serde(skip)]
    last_answer: Option<(String, Vec<wire::Object>, StepStatus)>,
    #[serde(skip)]
    phase: Phase,
}

/// Why a turn has ended early.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Halt {
    reason: String,
    /// The id of the call whose guard ended the turn, if the framework has yet to run that call.
    call: Option<String>,
}

/// How far this process has come with the conversation. A resumed one starts again.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Phase {
    #[default]
    New,
    Started,
    /// A SessionStart hook stopped the agent, and no prompt has been refused for it yet.
    Stopped,
    /// Nothing has happened since it was saved, so another process may carry it on.
    Saved,
    Ended,
}

/// The part of a saved session that only the conversation API fills in.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct SavedConversation {
    pub progress: Conversation,
    pub transcript: String,
    pub skills: Renders,
}

impl Session {
    /// Fires SessionStart, and returns the system prompt and the tools. Calling it again returns the same two.
    ///
    /// `source` is what hooks are told. By default it is `startup`, or `resume` for a session that was saved.
    pub fn start(&self, source: Option<String>) -> Operation<Start> {
        self.in_turn(move |turn| async move { turn.start(source).await })
    }

    /// Takes the user's message. It fires UserPromptSubmit, expands a typed `/skill` and attaches `@files`. Calls that
    /// were still waiting end without running.
    pub fn prompt(&self, text: &str) -> Operation<Step> {
        let text = text.to_owned();
        self.in_turn(move |turn| async move { turn.prompt(&text).await })
    }

    /// Takes the model's reply, in the session's `format`. It decides and runs the reply's calls, or fires Stop if there
    /// are none.
    pub fn answer(&self, reply: Value) -> Operation<Step> {
        self.in_turn(move |turn| async move { turn.answer(&reply).await })
    }

    /// Gives a person's answer to the pending call `id`, and carries on. The rules are consulted again before it runs.
    pub fn resolve(&self, id: &str, resolution: Resolution) -> Operation<Step> {
        let id = id.to_owned();
        self.in_turn(move |turn| async move { turn.resolve(&id, &resolution).await })
    }

    /// Returns the calls that wait for [`resolve`](Self::resolve).
    pub fn pending(&self) -> Result<Vec<Decision>> {
        self.view()?;
        Ok(lock(&self.0.conversation).batch.iter().flat_map(Batch::pending).collect())
    }

    /// Fires PreCompact. Unless the outcome is blocked, summarise the history, with its `context` as instructions.
    /// `trigger` is `auto`, which is the default, or `manual`.
    pub fn before_compact(&self, trigger: Option<String>, instructions: Option<String>) -> Operation<Outcome> {
        self.in_turn(move |turn| async move { turn.before_compact(trigger, instructions).await })
    }

    /// Fires PostCompact and SessionStart. The step's `history` replaces the whole history: it holds the summary, and the
    /// skills and context that the model still needs.
    pub fn after_compact(&self, summary: &str, trigger: Option<String>) -> Operation<Step> {
        let summary = summary.to_owned();
        self.in_turn(move |turn| async move { turn.after_compact(summary, trigger).await })
    }

    /// Fires SessionEnd, unless that has been done. `reason` is what hooks are told, and is `other` by default.
    pub fn end(&self, reason: Option<String>) -> Operation<Outcome> {
        self.operate_after(false, move |mut context| async move {
            if std::mem::replace(&mut lock(&context.session.0.conversation).phase, Phase::Ended) == Phase::Ended {
                return Ok(Outcome::default());
            }
            let fields = wire::object([("reason", reason.as_deref().unwrap_or("other").into())]);
            context.announce(Event::SessionEnd, fields).await
        })
    }

    /// Returns whether closing the session would fire SessionEnd. It would if `start` has run, unless the session has
    /// ended, or has not been used since it was saved.
    pub fn needs_end(&self) -> bool {
        matches!(lock(&self.0.conversation).phase, Phase::Started | Phase::Stopped)
            && self.0.role.is_none()
            && self.view().is_ok()
    }

    /// Returns whether the conversation has started without the tool `name`.
    pub(super) fn is_too_late_to_offer(&self, name: &str) -> bool {
        let has_name = |tool: &wire::Object| {
            tool.get("name").or_else(|| tool.get("function")?.get("name")).is_some_and(|own| own == name)
        };
        let state = lock(&self.0.conversation);
        state.phase != Phase::New && state.opening.as_ref().is_some_and(|start| !start.tools.iter().any(has_name))
    }

    /// Returns nothing unless the conversation API has been used.
    pub(super) fn save_conversation(&self) -> Result<Option<Box<SavedConversation>>> {
        let mut progress = lock(&self.0.conversation);
        if progress.opening.is_none() && progress.batch.is_none() {
            return Ok(None);
        }
        let transcript = lock(&self.0.transcript).text();
        let transcript =
            transcript.map_err(|error| Error::internal(format!("the transcript cannot be read: {error}")))?;
        if progress.phase == Phase::Started {
            progress.phase = Phase::Saved;
        }
        Ok(Some(
            SavedConversation { progress: progress.clone(), transcript, skills: lock(&self.0.renders).clone() }.into(),
        ))
    }

    /// Starts an operation that moves the conversation on. Only one of those may run at a time.
    fn in_turn<T: Send + 'static, F>(&self, work: impl FnOnce(Turn) -> F + Send + 'static) -> Operation<T>
    where
        F: Future<Output = Result<T>> + Send,
    {
        self.operate(move |context: Context| async move {
            let session = context.session.clone();
            let _busy = session.0.turn_lock.try_lock().map_err(|_| {
                Error::invalid_input("another operation of this conversation is still running; wait for its step")
            })?;
            work(Turn::new(context)?).await
        })
    }
}
