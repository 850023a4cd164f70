//! Runs the handlers that an event selected: commands first and in parallel, then callbacks in order.

use std::cell::OnceCell;
use std::path::Path;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use futures::FutureExt;
use futures::channel::oneshot::Receiver;
use futures::future::{BoxFuture, Either, join_all, ready, select};
use serde_json::Value;

use super::view::{View, hook_digest};
use super::{Context, Session};
use crate::hooks::{self, Ending, Folded, Handler, Report, Selected, Statement};
use crate::runtime::Task;
use crate::wire::{self, Event, Object, TraceEntry};
use crate::{Answer, Argument, Error, Result};

/// The value of the event's matcher field. Without it no matcher could be tested, and guards would be skipped.
pub(super) fn subject(event: Event, value: Option<&str>) -> Result<&str> {
    let Some(field) = event.matcher_field() else { return Ok("") };
    value.ok_or_else(|| Error::invalid_input(format!("{event} needs the field {field:?}, as text")))
}

/// Only a callback that has suspended gets a timer.
pub(super) async fn callback_ending(mut answer: Receiver<Answer>, limit: Duration) -> Ending {
    if let Ok(Some(answer)) = answer.try_recv() {
        return answer.into();
    }
    match select(answer, Task::run(async move { tokio::time::sleep(limit).await }).boxed()).await {
        Either::Left((Ok(answer), _)) => answer.into(),
        _ => Ending::TimedOut,
    }
}

pub(super) fn reports(
    selected: Vec<Selected>,
    subject: &str,
    endings: impl IntoIterator<Item = Ending>,
) -> Vec<Report> {
    let report = |(selected, ending): (Selected, Ending)| {
        let statement = Statement::new(&selected.hook, subject, ending);
        (selected, statement)
    };
    selected.into_iter().zip(endings).map(report).collect()
}

impl Session {
    pub(super) fn common_fields_in(&self, view: &View, event: Event) -> Object {
        wire::object([
            ("session_id", self.id().into()),
            ("transcript_path", self.transcript_path().to_string_lossy().into()),
            ("cwd", view.start().to_string_lossy().into()),
            ("permission_mode", view.mode.to_string().into()),
            ("hook_event_name", event.name().into()),
        ])
    }

    fn spend_once_hooks(&self, view: &View, reports: &[Report]) {
        for (Selected { hook, .. }, _) in
            reports.iter().filter(|(selected, said)| selected.hook.runs_once && said.failure.is_none() && !said.blocks)
        {
            let mut skills = view.snapshot.catalog.skills.iter();
            let Some(skill) = skills.find(|skill| skill.origin.place.file == hook.origin.place.file) else { continue };
            self.change(|live| {
                let active = live.state.skills.iter_mut().filter(|active| active.name == skill.name);
                active.for_each(|active| active.spent_hooks.push(hook_digest(hook)));
            });
        }
    }
}

impl Context {
    /// Selects by the event's own fields, and runs what it selects.
    pub(super) async fn fire(&self, event: Event, fields: Object, trace: &mut Vec<TraceEntry>) -> Result<Folded> {
        let subject = subject(event, event.matcher_field().and_then(|field| fields.get(field)?.as_str()))?.to_owned();
        let selected = {
            let (no_input, call) = (Object::new(), OnceCell::new());
            let input = fields.get("tool_input").and_then(Value::as_object).unwrap_or(&no_input);
            let cwd = fields.get("cwd").and_then(Value::as_str).map_or(self.view.start(), Path::new);
            self.view.select(event, &subject, || Some(call.get_or_init(|| self.view.call(&subject, input, cwd))))
        };
        Ok(self.run(event, &subject, selected, fields, trace).await)
    }

    pub(super) async fn run(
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
        let input = Arc::new(Value::Object(input));
        let cwd = input["cwd"].as_str().map_or(self.view.start(), Path::new);
        let line = OnceLock::<Arc<str>>::new();

        // The driver makes queued calls only once this yields, by when every command has started.
        let start = |selected: &Selected| -> BoxFuture<'static, Ending> {
            match (&selected.excuse, &selected.hook.handler) {
                (None, Handler::Command(handler)) => {
                    let line = line.get_or_init(|| (serde_json::to_string(&*input).unwrap_or_default() + "\n").into());
                    self.start_hook(&selected.hook, handler, cwd, line.clone()).boxed()
                }
                (None, Handler::Callback(function)) => {
                    callback_ending(self.port.call(function, Argument::Json(input.clone())), selected.hook.timeout)
                        .boxed()
                }
                (excuse, _) => {
                    ready(excuse.as_deref().cloned().unwrap_or_else(|| Ending::Failed("it cannot be run".into())))
                        .boxed()
                }
            }
        };
        let running: Vec<_> = selected.iter().map(start).collect();
        self.port.flush().await;
        let reports = reports(selected, subject, join_all(running).await);
        self.session.spend_once_hooks(&self.view, &reports);
        trace.extend(hooks::trace(&reports));
        hooks::fold(event, reports, |field, value| input[field] == *value)
    }
}
