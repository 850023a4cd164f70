//! Runs the handlers that an event selected, all at once, and adds up what they say.

use std::cell::OnceCell;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use agentcore_policy::Action;
use agentcore_policy::tools::path_field;
use futures::stream::{self, FuturesUnordered};
use futures::{FutureExt, StreamExt};
use serde_json::{Value, json};

use super::handlers::{Firing, Running};
use crate::hooks::{self, Ending, Folded, Hook, Report, Selected, Statement};
use crate::runtime;
use crate::session::view::View;
use crate::session::{Context, Session};
use crate::wire::{self, Behavior, Event, Object, Progress, Stage, TraceEntry};
use crate::{Argument, Error, HostFunction, Result, Service, files};

/// The fields that every event has. Node's `emitter.js` spells them out, for speed.
pub const COMMON_FIELDS: [&str; 5] = ["session_id", "transcript_path", "cwd", "permission_mode", "hook_event_name"];

/// The value of the event's matcher field. Without it no matcher could be tested, and guards would be skipped.
pub(in crate::session) fn subject(event: Event, value: Option<&str>) -> Result<&str> {
    let Some(field) = event.matcher_field() else { return Ok("") };
    value.ok_or_else(|| Error::invalid_input(format!("{event} needs the field {field:?}, as text")))
}

/// Hooks get a file tool's path absolute and without `..`, since scripts compare it as text.
fn input_for_hooks(view: &View, action: &Action) -> Object {
    let mut input = action.input().clone();
    if let Some(Value::String(path)) = path_field(action.tool()).and_then(|field| input.get_mut(field)) {
        *path = files::normalize(&view.workspace.layout.anchors.absolute(path, action.cwd()))
            .to_string_lossy()
            .into_owned();
    }
    input
}

/// Returns the fields that every event about a call has.
pub(in crate::session) fn tool_fields(view: &View, action: &Action, id: &str) -> Object {
    let mut fields = wire::object([
        ("cwd", action.cwd().to_string_lossy().into()),
        ("tool_name", action.tool().into()),
        ("tool_input", input_for_hooks(view, action).into()),
        ("tool_use_id", id.into()),
    ]);
    if let Some((server, _)) = view.server_of(action.tool()) {
        fields.insert("mcp_server".into(), json!({"name": server.name, "source": server.origin.source}));
    }
    fields
}

fn progress(hook: &Hook, ending: Option<&Ending>) -> Progress {
    let new = |stage| Progress::new(stage, &hook.label, hook.status_message.clone());
    match ending {
        None => new(Stage::Started),
        Some(Ending::Exited(exit)) => {
            let stage = if exit.code == 0 { Stage::Success } else { Stage::Error };
            Progress { stdout: Some(exit.stdout.clone()), stderr: Some(exit.stderr.clone()), ..new(stage) }
        }
        Some(Ending::TimedOut(_)) => new(Stage::Cancelled),
        Some(Ending::Failed(cause)) => Progress { stderr: Some(cause.clone()), ..new(Stage::Error) },
        Some(_) => new(Stage::Success),
    }
}

impl Session {
    pub(in crate::session) fn common_fields_in(&self, view: &View, event: Event) -> Object {
        let values = [
            self.id().into(),
            self.root().transcript_path().to_string_lossy().into(),
            view.cwd().to_string_lossy().into(),
            view.mode.to_string().into(),
            event.name().into(),
        ];
        let mut fields: Object = COMMON_FIELDS.into_iter().map(String::from).zip(values).collect();
        fields.extend(self.rare_fields(view));
        fields
    }

    /// The common fields that most sessions lack.
    pub(in crate::session) fn rare_fields(&self, view: &View) -> impl Iterator<Item = (String, Value)> {
        let options = self.options();
        let fields = [
            ("agent_id", self.agent_id().map(Value::from)),
            ("agent_type", view.agent_type.as_deref().map(Value::from)),
            ("effort", options.effort.map(|level| json!({"level": level}))),
            ("context_window", options.context_window.map(|size| json!({"context_window_size": size}))),
        ];
        fields.into_iter().filter_map(|(name, value)| value.map(|value| (name.to_owned(), value)))
    }

    fn spend_once_hooks(&self, view: &View, reports: &[Report]) {
        let has_succeeded = |hook: &Arc<Hook>| {
            let objects = |said: &Statement| said.blocks || said.stops || said.permission >= Some(Behavior::Defer);
            reports
                .iter()
                .any(|(selected, said)| Arc::ptr_eq(&selected.hook, hook) && said.failure.is_none() && !objects(said))
        };
        for (hook, skill) in view.once_hooks.iter().filter(|(hook, _)| has_succeeded(hook)) {
            for session in self.lineage() {
                session.change(|live| {
                    let active = live.state.skills.iter_mut().filter(|active| active.name == *skill);
                    active.for_each(|active| active.spent_hooks.push(hook.digest().clone()));
                });
            }
        }
    }
}

impl Context {
    pub(in crate::session) fn select(&self, event: Event, fields: &Object) -> Result<(String, Vec<Selected>)> {
        let subject = subject(event, event.matcher_field().and_then(|field| fields.get(field)?.as_str()))?;
        let (policy, action, call) = (self.view.policy(), OnceCell::new(), OnceCell::new());
        let action = || action.get_or_init(|| self.action_of(subject, fields.get("tool_input"), fields));
        let selected =
            self.view.select(event, subject, || Some(call.get_or_init(|| agentcore_policy::lower(&policy, action()))));
        Ok((subject.to_owned(), selected))
    }

    /// Selects by the event's own fields, and runs what it selects.
    pub(in crate::session) async fn fire(
        &self,
        event: Event,
        fields: Object,
        trace: &mut Vec<TraceEntry>,
    ) -> Result<Folded> {
        let (subject, selected) = self.select(event, &fields)?;
        Ok(self.run(event, &subject, selected, fields, trace).await)
    }

    /// Runs the hooks. If one rewrites a call's input, the host's and policy's guards then see the new input too.
    pub(in crate::session) async fn run(
        &self,
        event: Event,
        subject: &str,
        selected: Vec<Selected>,
        fields: Object,
        trace: &mut Vec<TraceEntry>,
    ) -> Folded {
        let again = (event.is_guard() && !selected.is_empty()).then(|| fields.clone());
        let folded = self.run_once(event, subject, selected, fields, trace).await;
        match again.filter(|_| folded.rewriter.hook.is_some()) {
            Some(fields) => Box::pin(self.recheck(event, subject, folded, fields, trace)).await,
            None => folded,
        }
    }

    /// Shows the host's and policy's guards the input that the hooks of `folded` wrote, if they wrote one.
    pub(super) async fn recheck(
        &self,
        event: Event,
        subject: &str,
        mut folded: Folded,
        mut fields: Object,
        trace: &mut Vec<TraceEntry>,
    ) -> Folded {
        while let Some(input) =
            folded.outcome.values.get("updatedInput").filter(|_| folded.advice != Some(Behavior::Deny))
        {
            let action = self.action_of(subject, Some(input), &fields);
            fields.insert("tool_input".into(), input_for_hooks(&self.view, &action).into());
            let selected = folded.rewriter.recheckers(self.view.select_for(event, &action));
            let later = self.run_once(event, subject, selected, fields.clone(), trace).await;
            let is_rewritten = later.rewriter.hook.is_some();
            folded.overrule(later);
            if !is_rewritten {
                break;
            }
        }
        folded
    }

    /// Returns the call that an event with these fields is about.
    fn action_of(&self, tool: &str, input: Option<&Value>, fields: &Object) -> Action {
        let cwd = fields.get("cwd").and_then(Value::as_str).map_or(self.view.cwd(), Path::new);
        Action::known(tool, input.and_then(Value::as_object).cloned().unwrap_or_default(), cwd.to_owned())
    }

    pub(in crate::session) async fn run_once(
        &self,
        event: Event,
        subject: &str,
        selected: Vec<Selected>,
        mut fields: Object,
        trace: &mut Vec<TraceEntry>,
    ) -> Folded {
        if selected.is_empty() {
            return Folded::default();
        }
        let mut input = self.session.common_fields_in(&self.view, event);
        fields.shift_remove("hook_event_name");
        input.extend(fields);
        let firing = Firing { subject, input: Arc::new(input.into()), line: OnceLock::new() };
        let statements = self.statements(event, &selected, &firing).await;
        let reports: Vec<_> =
            selected.into_iter().zip(statements).filter_map(|(selected, said)| Some((selected, said?))).collect();
        self.session.spend_once_hooks(&self.view, &reports);
        trace.extend(hooks::trace(&reports));
        let mut folded = hooks::fold(event, reports, |field, value| firing.input[field] == *value);
        self.session.shorten_outcome(event, &mut folded.outcome);
        if folded.outcome.stopped && self.view.judge.is_none() {
            self.port.note_stop();
        }
        folded
    }

    fn report(&self, watcher: Option<&HostFunction>, selected: &Selected, ending: Option<&Ending>) {
        if let Some(watcher) = watcher.filter(|_| selected.excuse.is_none() && !selected.hook.is_callback()) {
            drop(self.port.call(watcher, Argument::Json(json!(progress(&selected.hook, ending)).into())));
        }
    }

    /// In the order of `selected`. Those that an early deny did not wait for are `None`.
    async fn statements(&self, event: Event, selected: &[Selected], firing: &Firing<'_>) -> Vec<Option<Statement>> {
        let has_news = selected.iter().any(|selected| !selected.hook.is_callback());
        let watcher = has_news.then(|| self.session.service(Service::Progress)).flatten();
        let mut statements: Vec<_> = selected.iter().map(|_| None).collect();
        let (mut outside, mut inside) = (FuturesUnordered::new(), FuturesUnordered::new());
        for (index, selected) in selected.iter().enumerate() {
            let numbered = move |ending| (index, ending);
            match self.start(selected, firing) {
                Running::Outside(task) => outside.push(
                    task.map(move |ended| numbered(ended.unwrap_or_else(|error| Ending::Failed(error.to_string())))),
                ),
                Running::Inside(future) => inside.push(future.map(numbered)),
                Running::Detached => {
                    statements[index] = Some(Statement::default());
                    continue;
                }
            }
            self.report(watcher.as_ref(), selected, None);
        }
        // The driver makes queued calls only once this yields, by when every command has started.
        self.port.flush().await;

        let mut endings = stream::select(&mut outside, &mut inside);
        while let Some((index, ending)) = endings.next().await {
            self.report(watcher.as_ref(), &selected[index], Some(&ending));
            let statement = Statement::new(&selected[index].hook, firing.subject, ending);
            let is_final =
                self.session.options().early_deny && event.is_guard() && statement.permission == Some(Behavior::Deny);
            statements[index] = Some(statement);
            if is_final {
                break;
            }
        }
        if !outside.is_empty() {
            drop(runtime::detach(outside.count()));
        }
        self.port.flush().await;
        statements
    }
}
