//! Subagents: sessions within a session, for the host's agents, forked skills and agent hooks.

pub(super) mod agent_loop;

use self::agent_loop::Conversation;
use super::skills::known_skills::KnownSkill;
use super::state::State;
use super::{AgentOptions, Context, Invoker, Session};
use crate::source::Owner;
use crate::wire::{Event, Fork, Invocation, Mode, Object, Outcome};
use crate::{Error, ErrorKind, Result};

const FORK_TOKENS: u64 = 8192;
const FORK_PROMPT: &str = "You are a subagent. Carry out the task with your tools, then reply with its result.";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    /// The host runs it.
    Hosted,
    Fork,
    /// An agent hook of this owner's.
    Judge(Owner),
}

pub(super) struct Role {
    pub parent: Session,
    id: String,
    pub purpose: Purpose,
}

impl Session {
    /// A subagent's session. It has all that this one has, and if an agent of this name is defined, that one's limits on
    /// tools and its hooks. What it gains ends with it. There, Stop is fired as SubagentStop.
    pub fn agent(&self, name: &str, options: AgentOptions) -> Result<Self> {
        self.child(name, Purpose::Hosted, options)
    }

    /// Only a subagent has one.
    pub fn agent_id(&self) -> Option<&str> {
        Some(&self.0.role.as_ref()?.id)
    }

    fn child(&self, name: &str, purpose: Purpose, options: AgentOptions) -> Result<Self> {
        let view = self.view()?;
        let role =
            Role { parent: self.clone(), id: options.id.unwrap_or_else(|| uuid::Uuid::new_v4().to_string()), purpose };
        let mut state = State::new(self.id().to_owned());
        let is_judge = matches!(purpose, Purpose::Judge(_));
        (state.agent, state.has_definition) = (Some(name.to_owned()), !is_judge && view.snapshot.agent(name).is_some());
        let child = Self::join(self.0.family.clone(), Some(role), state);
        if is_judge {
            child.change(|live| (live.state.mode, live.has_own_mode) = (Mode::DontAsk, true));
        }
        if let Some(skill) = options.skill {
            child.activate(view.skills.find(&skill).ok_or_else(|| super::skills::unknown(&skill))?, false);
        }
        Ok(child)
    }
}

impl Context {
    pub(super) fn subagent(&self, name: &str, purpose: Purpose, options: AgentOptions) -> Result<Self> {
        let session = self.session.child(name, purpose, options)?;
        Ok(Self { view: session.view()?, session, port: self.port.clone() })
    }

    /// Adds the skills that the agent's definition names. They bring their hooks and restrictions, and no grant that nobody approved.
    pub(super) async fn preload_skills(&self, outcome: &mut Outcome) {
        let Some((agent, powers)) = self.view.agent_type.as_ref().and_then(|name| self.view.snapshot.agent(name))
        else {
            return;
        };
        let may_load = |known: &KnownSkill<'_>| {
            known.skill.is_for_model
                && !self.view.denies_skill_by_rule(known.name)
                && (powers.is_trusted || !known.powers.is_trusted)
        };
        let skills: Vec<_> =
            agent.skills.iter().filter_map(|name| self.view.skills.find(name)).filter(may_load).collect();
        for known in skills {
            match Box::pin(self.render(known, "", Invoker::Model, true)).await {
                Ok(invocation) => {
                    self.session.activate(known, true);
                    outcome.context.push(invocation.text);
                }
                Err(error) => outcome.messages.push(format!("The skill {} was not preloaded: {error}", known.name)),
            }
        }
    }

    /// A fork within our own loop stays inline, so that skills cannot fork one another for ever.
    pub(super) fn can_run_fork(&self) -> bool {
        let mut roles = self.session.lineage().filter_map(|session| session.0.role.as_ref());
        self.has_model() && roles.all(|role| role.purpose == Purpose::Hosted)
    }

    /// Gives the subagent's last words.
    pub(super) async fn run_fork(
        &self,
        known: KnownSkill<'_>,
        fork: &Fork,
        invocation: &mut Invocation,
    ) -> Result<String> {
        let mut own =
            self.subagent(&fork.agent, Purpose::Fork, AgentOptions { id: None, skill: Some(known.name.to_owned()) })?;
        let started = Box::pin(own.announce(Event::SubagentStart, Object::new())).await?;
        invocation.absorb(Vec::new(), started.messages, started.failures);
        let agent = self.view.snapshot.agent(&fork.agent).map(|(agent, _)| agent);
        let system = agent.map(|agent| agent.prompt(self.view.start())).filter(|prompt| !prompt.trim().is_empty());
        let model = invocation.model.clone().or_else(|| agent?.model.clone());
        let task = started.context.into_iter().chain([invocation.text.clone()]).collect::<Vec<_>>().join("\n\n");
        let reply = own
            .converse(Conversation::new(model, system.unwrap_or_else(|| FORK_PROMPT.into()), task, FORK_TOKENS))
            .await;
        reply
            .map(|reply| reply.text())
            .map_err(|cause| Error::new(ErrorKind::SkillFailed, format!("the skill {:?} failed: {cause}", known.name)))
    }
}
