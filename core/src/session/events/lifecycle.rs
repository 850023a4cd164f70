//! What the events that a host fires do to the session, before and after their hooks run.

use std::path::Path;

use agentcore_policy::{Action, Tools};
use serde_json::Value;

use crate::runtime::lock;
use crate::session::view::View;
use crate::session::{Context, Session};
use crate::wire::{self, Blocking, Event, Object, Outcome};
use crate::{Result, files};

/// Whether anything in this file, or in running its hooks unawaited, concerns the event.
pub(in crate::session) fn is_special(event: Event) -> bool {
    use Event::*;
    event.facts().blocking == Blocking::Unawaited
        || matches!(
            event,
            SessionStart
                | Stop
                | SubagentStart
                | SubagentStop
                | PostCompact
                | ConfigChange
                | CwdChanged
                | FileChanged
                | WorktreeCreate
                | WorktreeRemove
        )
}

/// Puts an event about one of the host's own tools into the terms that hooks know, and returns the mapped call.
fn map_tool(view: &View, fields: &mut Object) -> Option<Action> {
    let tool = fields.get("tool_name")?.as_str().filter(|tool| view.declared(tool).is_some())?;
    let cwd = fields.get("cwd").and_then(Value::as_str).map_or(view.cwd(), Path::new).to_owned();
    let input = fields.get("tool_input").and_then(Value::as_object).cloned().unwrap_or_default();
    let action = Action::new(&view.policy(), tool, input, cwd);
    fields.extend(wire::object([
        ("tool_name", action.tool().into()),
        ("tool_input", action.input().clone().into()),
        ("cwd", action.cwd().to_string_lossy().into()),
    ]));
    Some(action)
}

impl Session {
    /// A user message ends the rules that skills brought, the count of continuations, and every call that was paused.
    pub(in crate::session) fn begin_turn(&self) {
        *lock(&self.0.family.history) = Default::default();
        let has_changes = {
            let state = &lock(&self.0.live).state;
            !state.stops.is_empty() || state.skills.iter().any(|skill| skill.has_rules)
        };
        if has_changes {
            self.change(|live| {
                live.state.stops.clear();
                live.state.skills.iter_mut().for_each(|skill| skill.has_rules = false);
            });
        }
    }
}

impl Context {
    fn before(&mut self, event: Event, fields: &mut Object) -> Result<()> {
        if matches!(event, Event::SubagentStart | Event::SubagentStop) && self.session.agent_id().is_some() {
            *fields = self.session.rare_fields(&self.view).chain(std::mem::take(fields)).collect();
        }
        match event {
            Event::UserPromptSubmit => self.session.begin_turn(),
            Event::PreToolUse => self.note_tool_call(fields.get("agent_id")),
            Event::Stop => self.before_stop(fields),
            Event::SubagentStop => {
                self.before_stop(fields);
                fields
                    .entry("agent_transcript_path")
                    .or_insert_with(|| self.session.transcript_path().to_string_lossy().into());
            }
            Event::CwdChanged => {
                self.session.0.family.inbox.env_script.leave_directory();
                let cwd = fields
                    .get("new_cwd")
                    .and_then(Value::as_str)
                    .map(|cwd| files::normalize(&self.view.cwd().join(cwd)));
                self.session.change(|live| live.state.cwd = cwd.or(live.state.cwd.take()));
            }
            _ => return Ok(()),
        }
        self.view = self.session.view()?;
        Ok(())
    }

    async fn after_start(&mut self, source: &str, outcome: &mut Outcome) -> Result<()> {
        if matches!(source, "clear" | "compact") {
            outcome.values.shift_remove("sessionTitle");
        }
        if source == "clear" {
            *lock(&self.session.0.renders) = Default::default();
        }
        if outcome.values.get("reloadSkills") == Some(&Value::Bool(true)) {
            self.reload_skills();
            self.view = self.session.view()?;
        }
        if source != "resume" && source != "fork" {
            self.preload_skills(outcome).await;
        }
        Ok(())
    }

    /// Fires an event for the host, with all that goes with it.
    pub(in crate::session) async fn announce(&mut self, event: Event, mut fields: Object) -> Result<Outcome> {
        let is_subagent = self.session.agent_id().is_some();
        let event = if event == Event::Stop && is_subagent { Event::SubagentStop } else { event };
        self.before(event, &mut fields)?;
        let mapped = event.is_about_a_tool().then(|| map_tool(&self.view, &mut fields)).flatten();
        let (subject, selected) = self.select(event, &fields)?;
        let has_hooks = selected.iter().any(|selected| selected.excuse.is_none());
        let [agent, cwd, worktree] = ["agent_id", "cwd", "worktree_path"]
            .map(|name| is_special(event).then(|| fields.get(name).cloned()).flatten());
        let mut outcome = self.run(event, &subject, selected, fields, &mut Vec::new()).await.into_outcome();
        if let Some((action, Value::Object(input))) = mapped.zip(outcome.values.get_mut("updatedInput")) {
            *input = action.to_host_terms(&self.view.policy(), std::mem::take(input));
        }
        if let Some(paths) = outcome.values.get("watchPaths") {
            self.session.watch_paths(&self.view, paths);
        }
        let cwd = cwd.as_ref().and_then(Value::as_str).map_or(self.view.cwd(), Path::new);
        match event {
            Event::UserPromptSubmit if !outcome.blocked && !outcome.stopped => {
                self.session.add_background_news(&mut outcome)
            }
            Event::Stop | Event::SubagentStop => self.after_stop(agent.as_ref(), &mut outcome),
            Event::SessionStart => Box::pin(self.after_start(&subject, &mut outcome)).await?,
            Event::SubagentStart if is_subagent => Box::pin(self.preload_skills(&mut outcome)).await,
            Event::PostCompact => outcome.context.extend(lock(&self.session.0.renders).reattach()),
            Event::WorktreeCreate if has_hooks => self.after_worktree_create(cwd, &mut outcome),
            Event::WorktreeRemove => {
                outcome.blocked &= worktree.as_ref().and_then(Value::as_str).is_none_or(|path| cwd.join(path).exists())
            }
            Event::ConfigChange if subject == "policy_settings" => (outcome.blocked, outcome.reason) = (false, None),
            _ => {}
        }
        Ok(outcome)
    }
}
