//! What one hook said: its exit code, output or return value, read by the rules of its event.

use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::output::{self, Output, Printed, TopLevelDecision};
use super::{Ending, Exit, Handler, Hook, Judgement, OnFailure, unknown_keys};
use crate::source::Source;
use crate::wire::{Approval, Behavior, Blocking, Event, Honours, Object, Stdout};

pub(super) const BLOCKING_EXIT: i32 = 2;
/// Keys that people put at the top level, where they do nothing.
const NESTED_KEYS: &[&str] = &["additionalContext", "permissionDecision", "updatedInput"];

#[derive(Debug, Default)]
pub(crate) struct Statement {
    pub permission: Option<Behavior>,
    pub blocks: bool,
    pub stops: bool,
    pub(super) reason: Option<String>,
    pub(super) stop_reason: Option<String>,
    pub(super) context: Option<String>,
    pub(super) messages: Vec<String>,
    pub(super) values: Object,
    pub failure: Option<String>,
    /// The failure left a guard without a verdict.
    pub(super) is_silenced: bool,
}

fn take<T: DeserializeOwned>(object: &mut Object, key: &str) -> Result<Option<T>, String> {
    let value = object.shift_remove(key).unwrap_or_default();
    serde_json::from_value(value).map_err(|error| format!("{key}: {error}"))
}

fn is_about_a_worktree(event: Event) -> bool {
    matches!(event, Event::WorktreeCreate | Event::WorktreeRemove)
}

/// As `python3` and `sh` say it, and nothing besides.
fn is_complaint_of_an_interpreter(stderr: &str) -> bool {
    !stderr.contains('\n')
        && stderr.contains("No such file")
        && [": can't open file", ": cannot open "].iter().any(|words| stderr.contains(words))
}

impl Statement {
    /// `subject` is the value of the event's matcher field.
    pub fn new(hook: &Hook, subject: &str, ending: Ending) -> Self {
        let event = hook.event;
        let mut statement = match ending {
            Ending::Detached | Ending::Returned(Value::Null) => return Self::default(),
            Ending::Held { cause, asks } => {
                let is_silenced = asks && hook.on_failure != Some(OnFailure::Continue) && hook.background().is_none();
                return Self { is_silenced, ..Self::failed(format!("it is held, since {cause}")) };
            }
            Ending::Exited(exit) => Self::of_exit(hook, subject, &exit),
            Ending::Returned(value) => Self::of_return(event, value)
                .unwrap_or_else(|cause| Self::failed(format!("its answer is not valid: {cause}"))),
            Ending::Sent(value) => Self::of_printed_json(event, value, "answer"),
            Ending::Judged(judgement) => Self::of_judgement(hook, judgement),
            Ending::Failed(cause) => Self::failed(cause),
            Ending::TimedOut(limit) => {
                let mut statement = Self::failed(format!("it timed out after {} s", limit.as_secs_f64()));
                let gates_input =
                    matches!(event, Event::PreToolUse | Event::UserPromptSubmit | Event::UserPromptExpansion);
                if hook.on_failure.is_none() && ((hook.is_callback() && gates_input) || event == Event::PreModelSwitch)
                {
                    statement.block_for_failure(hook);
                }
                statement
            }
        };
        if (event, subject) == (Event::DirectoryAdded, "slash_command") && !statement.messages.is_empty() {
            statement.context = Some(std::mem::take(&mut statement.messages).join("\n"));
        }
        if statement.failure.is_some() {
            statement.is_silenced &= hook.on_failure.is_none() && hook.background().is_none();
            let is_blocking = hook.on_failure == Some(OnFailure::Block)
                && event.can_be_blocked()
                && !event.block_continues_work()
                && hook.background().is_none();
            if is_blocking || is_about_a_worktree(event) {
                statement.block_for_failure(hook);
            }
        }
        statement
    }

    pub fn has_values(&self) -> bool {
        !self.values.is_empty()
    }

    fn failed(cause: String) -> Self {
        Self { failure: Some(cause), is_silenced: true, ..Self::default() }
    }

    /// Marks the hook as failed, and takes back its allow. What else it said still counts, so a deny stays a deny.
    fn fail(&mut self, cause: String) {
        if self.permission == Some(Behavior::Allow) {
            (self.permission, self.reason) = (None, None);
            self.values.shift_remove("updatedPermissions");
        }
        (self.failure, self.is_silenced) = (Some(cause), true);
    }

    fn block_for_failure(&mut self, hook: &Hook) {
        let reason = format!("the hook [{}] failed: {}", hook.label, self.failure.as_deref().unwrap_or_default());
        self.refuse(hook.event, Some(reason));
    }

    /// Blocks the event or denies its call, if it is one that can be refused.
    fn refuse(&mut self, event: Event, reason: Option<String>) {
        if !event.can_be_blocked() {
            return self.messages.extend(reason);
        }
        if event.is_guard() || event == Event::PreModelSwitch {
            self.permission = Some(Behavior::Deny);
        }
        self.reason = self.reason.take().filter(|_| self.blocks).or(reason);
        self.blocks = true;
    }

    fn advise(&mut self, event: Event, behavior: Behavior, reason: Option<String>) {
        if behavior == Behavior::Deny {
            self.refuse(event, reason);
        } else if (event.is_guard() || event == Event::PreModelSwitch) && self.permission < Some(behavior) {
            (self.permission, self.reason) = (Some(behavior), reason);
        }
    }

    fn of_exit(hook: &Hook, subject: &str, exit: &Exit) -> Self {
        let (event, stderr) = (hook.event, exit.stderr.trim());
        let printed = match exit.has_overflowed {
            true => Printed::Broken("it printed more than the limit".into()),
            false => output::classify(&exit.stdout, event),
        };
        let is_json = matches!(printed, Printed::Json(_));
        let needs_json = matches!(hook.handler, Handler::Tool(_))
            && hook.on_failure == Some(OnFailure::Block)
            && !matches!(event, Event::PreCompact | Event::WorktreeCreate | Event::SessionStart);
        let mut statement = match printed {
            Printed::Json(value) => Self::of_printed_json(event, value, "output"),
            Printed::Broken(cause) => Self::failed(cause),
            Printed::Text(text) if !text.is_empty() && needs_json => {
                Self::failed("its tool answered with plain text".into())
            }
            Printed::Text(text) if exit.code == 0 => Self::of_text(event, text),
            Printed::Text(_) => Self::default(),
        };
        if exit.code != 0 && matches!(event, Event::Elicitation | Event::ElicitationResult) {
            statement.values.clear();
        }
        // `python3 missing.py` exits 2, which must not keep the agent working for ever.
        let may_trap = (event.block_continues_work() && event != Event::TeammateIdle)
            || (event == Event::UserPromptSubmit && hook.origin.source == Source::Plugin);
        let is_missing_script = may_trap && exit.stdout.trim().is_empty() && is_complaint_of_an_interpreter(stderr);
        if exit.code == BLOCKING_EXIT && !is_missing_script && event.facts().blocking != Blocking::ByOutput {
            let reason = match event {
                Event::PreToolUse => format!("{event}:{subject} hook error: [{}]: {stderr}", hook.label),
                _ if stderr.is_empty() => format!("the hook [{}] exited with 2", hook.label),
                _ => stderr.to_owned(),
            };
            statement.refuse(event, Some(reason));
        } else if exit.code != 0 {
            // A shell reports these for a program that could not start, or that a signal ended.
            let has_shell = matches!(&hook.handler, Handler::Command(command) if command.args.is_none());
            let never_answered = matches!(exit.code, 126 | 127) || (has_shell && (129..160).contains(&exit.code));
            let must_succeed = hook.on_failure == Some(OnFailure::Block) || is_about_a_worktree(event);
            if never_answered || !is_json || must_succeed {
                statement.failure.get_or_insert_with(|| exit.describe());
                statement.is_silenced |= never_answered;
            }
        }
        if let Some(cause) = &exit.missing_script {
            statement.fail(cause.clone());
        }
        if exit.is_unfinished && statement.permission == Some(Behavior::Allow) {
            statement.refuse(
                event,
                Some(format!(
                    "the hook [{}] allowed the call, but left a child that holds its output open",
                    hook.label
                )),
            );
        }
        statement
    }

    fn of_text(event: Event, text: &str) -> Self {
        let mut statement = Self::default();
        match event.facts().stdout {
            Stdout::Context if !text.is_empty() => statement.context = Some(text.to_owned()),
            Stdout::Path => {
                let plain = strip_ansi_escapes::strip_str(text);
                let path = plain.lines().map(str::trim).rfind(|line| !line.is_empty());
                statement.values.extend(path.map(|path| ("worktreePath".to_owned(), path.into())));
            }
            _ => {}
        }
        statement
    }

    fn of_judgement(hook: &Hook, Judgement { ok, reason, impossible }: Judgement) -> Self {
        let Handler::Model(model) = &hook.handler else { return Self::default() };
        let (mut statement, event) = (Self::default(), hook.event);
        let reason = reason.or_else(|| Some(format!("the hook [{}] objects", hook.label)));
        match event {
            _ if ok => {}
            Event::PermissionRequest | Event::PermissionDenied => {}
            Event::Stop | Event::SubagentStop if impossible == Some(true) && !model.is_agent => {
                statement.messages.extend(reason)
            }
            Event::PreToolUse | Event::PostToolUse | Event::TeammateIdle if !model.continues_on_block => {
                (statement.stops, statement.stop_reason) = (true, reason)
            }
            _ => statement.refuse(event, reason),
        }
        statement
    }

    /// Reads a callback's answer, which is a hook's JSON output or one of `allow()`, `ask()` and `deny()`.
    ///
    /// Any unknown key fails the callback. The host wrote it for this library, so the key is a mistake.
    fn of_return(event: Event, value: Value) -> Result<Self, String> {
        let (unknown, mut statement) = if value.get("behavior").is_none() {
            (unknown_keys::in_output(&value, event), Self::of_output(event, value)?)
        } else {
            let (unknown, mut statement) = (unknown_keys::in_approval(&value, ""), Self::default());
            statement.approve(event, serde_json::from_value(value).map_err(|error| error.to_string())?);
            (unknown, statement)
        };
        if let Some(key) = unknown.first() {
            statement.fail(format!(
                "its answer has the unknown key {}; return allow(), ask(), deny() or a hook's JSON output",
                key.pointer
            ));
        }
        Ok(statement)
    }

    /// Reads the JSON of a command, http or MCP hook. `noun` is what a failure calls that JSON.
    ///
    /// Such hooks often serve several hosts, so an unknown key fails the hook only if it looks like a refusal.
    fn of_printed_json(event: Event, value: Value, noun: &str) -> Self {
        let invalid = |cause| format!("its {noun} is not valid: {cause}");
        let refusal = unknown_keys::refusal(&unknown_keys::in_output(&value, event));
        let mut statement = Self::of_output(event, value).unwrap_or_else(|cause| Self::failed(invalid(cause)));
        if let Some(cause) = refusal.filter(|_| event.can_be_blocked() && !statement.blocks && !statement.stops) {
            statement.fail(invalid(cause));
        }
        statement
    }

    fn approve(&mut self, event: Event, approval: Approval) {
        self.stops |= approval.behavior == Behavior::Deny && approval.interrupt == Some(true);
        self.advise(event, approval.behavior, approval.message);
        if event.is_guard() && approval.behavior != Behavior::Deny {
            self.values.extend(approval.updated_input.map(|input| ("updatedInput".to_owned(), input.into())));
        }
        if event == Event::PermissionRequest && approval.behavior == Behavior::Allow {
            self.values
                .extend(approval.updated_permissions.map(|updates| ("updatedPermissions".to_owned(), json!(updates))));
        }
    }

    fn of_output(event: Event, value: Value) -> Result<Self, String> {
        let Some(object) = value.as_object() else { return Err(format!("{value} is not an object")) };
        let misplaced = NESTED_KEYS.iter().filter(|key| object.contains_key(**key));
        let messages =
            misplaced.map(|key| format!("A hook's {key} was ignored: it belongs in hookSpecificOutput.")).collect();
        let output: Output = serde_json::from_value(value).map_err(|error| error.to_string())?;
        let facts = event.facts();
        let mut statement = Self { messages, ..Self::default() };
        if facts.honours == Honours::Both && output.goes_on == Some(false) {
            (statement.stops, statement.stop_reason) = (true, output.stop_reason);
        }
        statement.messages.extend(output.system_message.filter(|_| facts.honours != Honours::Neither));
        if let Some(sequence) = output.terminal_sequence.filter(|sequence| output::is_harmless_sequence(sequence)) {
            statement.values.insert("terminalSequence".into(), sequence.into());
        }
        if let Some(specific) = output.hook_specific_output {
            statement.read_specific(event, specific)?;
        }
        match output.decision {
            Some(TopLevelDecision::Block) if facts.blocking == Blocking::ByDecision || event.is_guard() => {
                statement.refuse(event, output.reason)
            }
            Some(TopLevelDecision::Approve) if event == Event::PreToolUse => {
                statement.advise(event, Behavior::Allow, output.reason)
            }
            _ => {}
        }
        Ok(statement)
    }

    fn read_specific(&mut self, event: Event, mut specific: Object) -> Result<(), String> {
        let name = take::<String>(&mut specific, "hookEventName")?.unwrap_or_default();
        let is_borrowed_name =
            matches!((event, &*name), (Event::PreSkillShellCommand, "PreToolUse") | (Event::SubagentStop, "Stop"));
        if name != event.name() && !is_borrowed_name {
            return Err(format!("hookSpecificOutput needs \"hookEventName\": \"{event}\""));
        }
        specific.retain(|_, value| !value.is_null());
        if let Some(output) = specific.shift_remove("updatedMCPToolOutput") {
            specific.entry("updatedToolOutput").or_insert(output);
        }
        (event.facts().sift)(&mut specific)?;
        let reason = take(&mut specific, "permissionDecisionReason")?;
        self.context = take::<String>(&mut specific, "additionalContext")?.filter(|text| !text.is_empty());
        if let Some(behavior) = take(&mut specific, "permissionDecision")? {
            self.advise(event, behavior, reason);
        }
        if let Some(approval) = take(&mut specific, "decision")? {
            self.approve(event, approval);
        }
        self.values.extend(specific);
        Ok(())
    }
}
