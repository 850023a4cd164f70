//! Counts how often Stop hooks make a turn go on, so that a hook that is never satisfied cannot trap the agent.

use serde_json::Value;

use crate::runtime::lock;
use crate::session::Context;
use crate::session::state::Continuations;
use crate::wire::{Object, Outcome};

impl Context {
    /// `agent` is the `agent_id` of an event that a host fires for a subagent without a session of its own.
    fn counter<'a>(&'a self, agent: Option<&'a Value>) -> &'a str {
        agent.and_then(Value::as_str).or(self.session.agent_id()).unwrap_or_default()
    }

    fn continuations(&self, counter: &str) -> Continuations {
        lock(&self.session.0.live).state.stops.get(counter).copied().unwrap_or_default()
    }

    pub(in crate::session) fn note_tool_call(&self, agent: Option<&Value>) {
        if self.view.has_stops && self.continuations(self.counter(agent)).in_a_row > 0 {
            self.session.change(|live| {
                live.state.stops.get_mut(self.counter(agent)).into_iter().for_each(|count| count.in_a_row = 0)
            });
        }
    }

    pub(in crate::session) fn before_stop(&self, fields: &mut Object) {
        let is_active = self.continuations(self.counter(fields.get("agent_id"))).in_all > 0;
        let is_said_to_be = fields.get("stop_hook_active") == Some(&Value::Bool(true));
        fields.insert("stop_hook_active".into(), (is_active || is_said_to_be).into());
    }

    pub(in crate::session) fn after_stop(&self, agent: Option<&Value>, outcome: &mut Outcome) {
        let counter = self.counter(agent);
        let Continuations { in_a_row, in_all } = self.continuations(counter);
        outcome.blocked |= !outcome.stopped && !outcome.context.is_empty();
        let caps =
            [(in_a_row, self.view.snapshot.hook_policy.stop_cap), (in_all, self.session.options().max_continuations)];
        if let Some((count, _)) =
            caps.into_iter().find(|(count, cap)| outcome.blocked && cap.is_some_and(|cap| *count >= cap))
        {
            let said =
                outcome.reason.take().into_iter().chain(outcome.context.drain(..)).collect::<Vec<_>>().join("\n");
            outcome.messages.push(format!(
                "The turn ends although a hook objects, since hooks have continued it {count} times: {said}"
            ));
            outcome.blocked = false;
        }
        let next = outcome
            .blocked
            .then_some(Continuations { in_a_row: in_a_row.saturating_add(1), in_all: in_all.saturating_add(1) });
        if next.is_some() || in_all > 0 {
            self.session.change(|live| match next {
                Some(next) => drop(live.state.stops.insert(counter.to_owned(), next)),
                None => drop(live.state.stops.remove(counter)),
            });
        }
    }
}
