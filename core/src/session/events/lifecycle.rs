//! What the events that a host fires do to the session, before and after their hooks run.

use std::path::Path;

use serde_json::Value;

use crate::runtime::lock;
use crate::session::{Context, Session};
use crate::wire::{Blocking, Event, Object, Outcome};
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

impl Session {
    /// A user message ends the rules that skills brought, the count of continuations, and every call that was paused.
    pub(in crate::session) fn begin_turn(&self) {
        lock(&self.0.family.verdicts).clear();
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
        let view = self.view.clone();
        let mapping = event.is_about_a_tool().then(|| view.translate_fields(&mut fields)).flatten();
        let (subject, selected) = self.select(event, &fields)?;
        let has_hooks = selected.iter().any(|selected| selected.excuse.is_none());
        let [agent, cwd, worktree] = ["agent_id", "cwd", "worktree_path"]
            .map(|name| is_special(event).then(|| fields.get(name).cloned()).flatten());
        let mut outcome = self.run(event, &subject, selected, fields, &mut Vec::new()).await.into_outcome();
        if let Some((mapping, Value::Object(input))) = mapping.zip(outcome.values.get_mut("updatedInput")) {
            *input = mapping.to_own(input);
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
