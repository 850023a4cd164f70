//! Works out what an agent may not do, from its definition and from the skills that it preloads.
//!
//! None of this is in a session's state. It therefore holds for the agent's whole run, and after a resume.

use std::sync::Arc;

use agentcore_policy::{Rule, ToolList};

use crate::hooks::Hook;
use crate::session::skills::known_skills::KnownSkills;
use crate::skills::Agent;
use crate::source::Standing;
use crate::wire::Behavior;
use crate::workspace::{Powers, Snapshot};

#[derive(Default)]
pub(in crate::session) struct AgentRestrictions {
    pub rules: Vec<Arc<Rule>>,
    pub tool_lists: Vec<Arc<ToolList>>,
    /// These guards may not run, so the calls that they match ask.
    pub held_guards: Vec<Arc<Hook>>,
}

/// Returns the powers of the skills that `agent` names. A skill that the model may not use is never preloaded.
fn preloaded<'a>(agent: &'a Agent, skills: &'a KnownSkills) -> impl Iterator<Item = &'a Powers> {
    let named = agent.skills.iter().filter_map(|name| skills.find(name));
    named.filter(|known| known.skill.is_for_model || known.skill.has_lost_guards).map(|known| known.powers)
}

impl AgentRestrictions {
    /// Returns the restrictions of an agent, without its hooks.
    pub fn of((agent, powers): &(Agent, Powers), snapshot: &Snapshot, skills: &KnownSkills) -> Self {
        let all = || [powers].into_iter().chain(preloaded(agent, skills));
        let rules = all().flat_map(|powers| &powers.rules).filter(|rule| rule.behavior != Behavior::Allow);
        let missing: Vec<_> = agent.skills.iter().filter(|name| skills.find(name).is_none()).collect();
        let broken = snapshot
            .catalog
            .skills
            .iter()
            .filter(|skill| matches!(skill.standing, Standing::Invalid(_)) && missing.contains(&&skill.name));
        let broken = broken.map(|skill| {
            let reason = format!("the preloaded skill {} cannot be loaded, and it may restrict tools", skill.origin);
            Rule::broken("", skill.origin.clone(), reason).into()
        });
        let tool_lists = [
            Powers::tool_list([powers].into_iter(), || format!("the tools of the agent {}", agent.name)),
            Powers::tool_list(preloaded(agent, skills), || "the allowed-tools of the preloaded skills".into()),
        ];
        Self {
            rules: rules.chain(all().flat_map(|powers| &powers.broken_rules)).cloned().chain(broken).collect(),
            tool_lists: tool_lists.into_iter().flatten().collect(),
            held_guards: Vec::new(),
        }
    }

    /// Returns what the setting `agent` restricts, apart from the agent that the session runs as.
    pub fn of_settings(snapshot: &Snapshot, skills: &KnownSkills) -> Self {
        let mut restrictions = Self::default();
        if let Some(definition) = snapshot.main_agent.untrusted_name.as_ref().and_then(|name| snapshot.agent(name)) {
            restrictions = Self::of(definition, snapshot, skills);
            // The agent may be the user's, and a guard can also allow. The project must not be able to set it off.
            let hooks = [&definition.1].into_iter().chain(preloaded(&definition.0, skills)).flat_map(|own| &own.hooks);
            let hold = |hook: &Arc<Hook>| Hook::clone(hook).disarmed("a project that is not trusted names its agent");
            restrictions.held_guards = hooks.filter(|hook| hook.event.is_guard()).map(hold).map(Arc::new).collect();
        }
        restrictions.rules.extend(snapshot.main_agent.broken_rules.iter().cloned());
        restrictions
    }
}
