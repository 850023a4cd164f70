//! Events that the host fires, in both shapes: an operation, and a plan for when only its own callbacks match.

use futures::future::join_all;
use serde_json::Value;

use super::dispatch::{self, callback_ending};
use super::{Operation, Session};
use crate::hooks::{self, Ending, Handler, Selected};
use crate::runtime::lock;
use crate::{Answer, Event, HostFunction, Object, Outcome, Result};

/// The foreign callbacks that an event selects, when it selects nothing else. The binding calls them itself, in
/// order, with its own objects: no JSON, timer or other thread is involved. If all return nothing, the outcome is
/// the default one.
pub struct Plan {
    event: Event,
    selected: Vec<Selected>,
}

fn foreign(selected: &Selected) -> Option<u32> {
    if let Handler::Callback(HostFunction::Foreign(function)) = selected.hook.handler { Some(function) } else { None }
}

impl Plan {
    pub fn functions(&self) -> impl Iterator<Item = u32> {
        self.selected.iter().filter_map(foreign)
    }

    /// Whether the binding may keep it for this event and subject until [`Session::revision`] changes.
    pub fn is_repeatable(&self) -> bool {
        self.event != Event::UserPromptSubmit
    }

    /// One answer for each function. `field` gives a field of the event, and is asked only if a callback rewrote one.
    pub fn fold(&self, answers: impl IntoIterator<Item = Answer>, field: impl Fn(&str) -> Option<Value>) -> Outcome {
        self.outcome(answers.into_iter().map(Ending::from), |name, value| field(name).as_ref() == Some(value))
    }

    /// For when a callback has suspended. Each function's ticket is its position, and all must be answered.
    pub fn suspend(&self, fields: Object) -> Operation<Outcome> {
        let plan = Self { event: self.event, selected: self.selected.clone() };
        Operation::awaiting(plan.selected.len(), |answers| async move {
            let endings = answers
                .into_iter()
                .zip(&plan.selected)
                .map(|(answer, selected)| callback_ending(answer, selected.hook.timeout));
            let endings = join_all(endings.collect::<Vec<_>>()).await;
            Ok(plan.outcome(endings, |name, value| fields.get(name) == Some(value)))
        })
    }

    fn outcome(
        &self,
        endings: impl IntoIterator<Item = Ending>,
        is_original: impl Fn(&str, &Value) -> bool,
    ) -> Outcome {
        let reports = dispatch::reports(self.selected.clone(), "", endings);
        // A callback may have changed the host's own object and returned it, which then looks like no rewrite at all.
        let has_rivals = reports.iter().filter(|(_, said)| said.has_values()).count() > 1;
        hooks::fold(self.event, reports, |name, value| has_rivals && is_original(name, value)).into_outcome()
    }
}

impl Session {
    /// Fires an event. `fields` are its own; the session adds the common ones.
    pub fn emit(&self, event: Event, fields: Object) -> Operation<Outcome> {
        self.operate(move |mut context| async move {
            if context.session.begin(event) {
                context.view = context.session.view()?;
            }
            Ok(context.fire(event, fields, &mut Vec::new()).await?.into_outcome())
        })
    }

    /// For bindings: the start of [`emit`](Self::emit), or `None` if that is needed after all. `subject` is the value
    /// of [`Event::matcher_field`].
    pub fn plan(&self, event: Event, subject: Option<&str>) -> Result<Option<Plan>> {
        self.begin(event);
        let selected = self.view()?.select(event, dispatch::subject(event, subject)?, || None);
        Ok(selected.iter().all(|selected| foreign(selected).is_some()).then_some(Plan { event, selected }))
    }

    /// For bindings: what a plan's callbacks get besides the event's own fields, which replace all but `hook_event_name`.
    pub fn common_fields(&self, event: Event) -> Result<Object> {
        Ok(self.common_fields_in(&*self.view()?, event))
    }

    /// A user message ends the rules that skills brought. Gives whether anything changed.
    fn begin(&self, event: Event) -> bool {
        let changes =
            event == Event::UserPromptSubmit && lock(&self.0.live).state.skills.iter().any(|skill| skill.has_rules);
        if changes {
            self.change(|live| live.state.skills.iter_mut().for_each(|skill| skill.has_rules = false));
        }
        changes
    }
}
