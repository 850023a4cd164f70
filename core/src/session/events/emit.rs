//! Events that the host fires, in both shapes: an operation, and a plan for when only its own callbacks match.

use agentcore_policy::Tools;
use futures::future::join_all;
use serde_json::Value;

use super::handlers::callback_ending;
use super::{dispatch, lifecycle};
use crate::hooks::{self, Ending, Folded, Handler, Selected};
use crate::session::view::View;
use crate::session::{Context, Operation, Session};
use crate::wire::events::EventInput;
use crate::{Answer, Event, HostFunction, Object, Outcome, Result};

/// The callbacks that an event selects, when it selects nothing else. The binding calls them itself, in
/// order, with its own objects: no JSON, timer or other thread is involved. If all return nothing, the outcome is
/// the default one.
#[derive(Clone)]
pub struct Plan {
    session: Session,
    event: Event,
    selected: Vec<Selected>,
}

fn callback(selected: &Selected) -> Option<&HostFunction> {
    if let Handler::Callback(function) = &selected.hook.handler { Some(function) } else { None }
}

impl Plan {
    /// In the order in which to call them.
    pub fn callbacks(&self) -> impl Iterator<Item = &HostFunction> {
        self.selected.iter().filter_map(callback)
    }

    /// The same, for a binding that registers only foreign ones.
    pub fn functions(&self) -> impl Iterator<Item = u32> {
        self.callbacks()
            .filter_map(|function| if let HostFunction::Foreign(number) = function { Some(*number) } else { None })
    }

    /// Whether the binding may keep it for this event and subject until [`Session::revision`] changes.
    pub fn is_repeatable(&self) -> bool {
        self.event != Event::UserPromptSubmit
    }

    /// Returns whether [`fold`](Self::fold) can take this answer. The other guards must see a rewritten input, which
    /// needs [`suspend`](Self::suspend).
    pub fn can_fold(&self, answer: &Answer) -> bool {
        fn rewrites(answer: &Value) -> bool {
            answer.as_object().into_iter().flatten().any(|(key, value)| key == "updatedInput" || rewrites(value))
        }
        !self.event.is_guard() || self.selected.len() < 2 || !answer.as_ref().is_ok_and(rewrites)
    }

    /// One answer for each function. `field` gives a field of the event, and is asked only if a callback rewrote one.
    pub fn fold(&self, answers: impl IntoIterator<Item = Answer>, field: impl Fn(&str) -> Option<Value>) -> Outcome {
        let is_original = |name: &str, value: &Value| field(name).as_ref() == Some(value);
        self.folded(answers.into_iter().map(Ending::from), is_original).into_outcome()
    }

    /// For when a callback has suspended, or an answer cannot be folded. Each function's ticket is its position, and
    /// all must be answered.
    pub fn suspend(&self, fields: Object) -> Operation<Outcome> {
        let plan = self.clone();
        Operation::awaiting(plan.selected.len(), |port, answers| async move {
            let view = plan.session.view()?;
            let timeouts = plan.selected.iter().map(|selected| view.snapshot.hook_policy.timeout(&selected.hook));
            let endings = answers
                .into_iter()
                .zip(timeouts)
                .map(|(answer, limit)| callback_ending(answer, limit, view.workspace.clone()));
            let endings = join_all(endings.collect::<Vec<_>>()).await;
            let mut folded = plan.folded(endings, |name, value| fields.get(name) == Some(value));
            if folded.rewriter.hook.is_some() {
                let tool = dispatch::subject(plan.event, fields.get("tool_name").and_then(Value::as_str))?.to_owned();
                let context = Context { session: plan.session, view, port, hook_directory: None };
                folded = Box::pin(context.recheck(plan.event, &tool, folded, fields, &mut Vec::new())).await;
            }
            Ok(folded.into_outcome())
        })
    }

    fn folded(&self, endings: impl IntoIterator<Item = Ending>, is_original: impl Fn(&str, &Value) -> bool) -> Folded {
        let reports = hooks::reports(self.selected.clone(), endings);
        // A callback may have changed the host's own object and returned it, which then looks like no rewrite at all.
        let has_rivals = reports.iter().filter(|(_, said)| said.has_values()).count() > 1;
        let mut folded = hooks::fold(self.event, reports, |name, value| has_rivals && is_original(name, value));
        self.session.shorten_outcome(self.event, &mut folded.outcome);
        folded
    }
}

impl Session {
    /// Fires an event. `fields` are its own; the session adds the common ones.
    pub fn emit(&self, event: Event, fields: Object) -> Operation<Outcome> {
        let checked = event.check_fields(fields.iter().filter(|(_, value)| !value.is_null()).map(|(name, _)| name));
        // SessionEnd has its own small budget of time.
        self.operate_after(event != Event::SessionEnd, move |mut context| async move {
            checked?;
            context.announce(event, fields).await
        })
    }

    /// The same, from one of the types in [`events`](crate::events).
    pub fn emit_typed<I: EventInput>(&self, input: &I) -> Operation<Outcome> {
        let fields = serde_json::to_value(input).and_then(serde_json::from_value);
        self.emit(I::EVENT, fields.expect("an event's input is an object"))
    }

    /// Whether the event needs nothing but its handlers called with the four usual common fields.
    fn is_plain(&self, view: &View, event: Event) -> bool {
        !lifecycle::is_special(event)
            && !view.has_stops
            && view.has_usual_fields
            && !self.is_behind(view)
            && (event != Event::UserPromptSubmit || self.0.family.inbox.board.is_empty())
    }

    /// For bindings: the start of [`emit`](Self::emit), or `None` if that is needed after all. `subject` is the value
    /// of [`Event::matcher_field`]. Call [`Event::check_fields`] first.
    pub fn plan(&self, event: Event, subject: Option<&str>) -> Result<Option<Plan>> {
        if event == Event::UserPromptSubmit {
            self.begin_turn();
        }
        let view = self.view()?;
        if !self.is_plain(&view, event)
            || subject.is_some_and(|tool| view.declared(tool).is_some_and(|own| own.known_name().is_some()))
        {
            return Ok(None);
        }
        let selected = view.select(event, dispatch::subject(event, subject)?, || None);
        let has_only_callbacks =
            selected.iter().all(|selected| callback(selected).is_some() && selected.excuse.is_none());
        Ok(has_only_callbacks.then(|| Plan { session: self.clone(), event, selected }))
    }

    /// For bindings: what a plan's callbacks get besides the event's own fields, which replace all but `hook_event_name`.
    pub fn common_fields(&self, event: Event) -> Result<Object> {
        Ok(self.common_fields_in(&*self.view()?, event))
    }
}
