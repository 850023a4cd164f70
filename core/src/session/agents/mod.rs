//! Subagents: sessions within a session, for the host's agents, forked skills and agent hooks.

pub(super) mod agent_loop;
pub(super) mod delegation;
pub(super) mod restrictions;

use self::agent_loop::Chat;
use super::skills::known_skills::KnownSkill;
use super::state::State;
use super::view::View;
use super::{AgentOptions, Context, Invoker, Session, Step};
use crate::skills::GENERAL_PURPOSE;
use crate::source::Owner;
use crate::wire::{Event, Fork, Invocation, Mode, Object, Outcome};
use crate::{Error, ErrorKind, Result, limits};

const REPLY_TOKENS: u64 = 8192;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    /// The host runs it.
    Hosted,
    /// The Agent tool started it.
    Delegate,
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
        if !is_judge {
            child.join_preloaded_skills()?;
        }
        Ok(child)
    }

    /// Registers the hooks of the skills that the session's agent preloads.
    ///
    /// This runs when the session is made, so that their guards hold even if the host fires no start event.
    pub(super) fn join_preloaded_skills(&self) -> Result<()> {
        let view = self.view()?;
        for known in view.preloaded_skills() {
            self.change(|live| {
                if live.state.skills.iter().all(|active| active.name != known.name) {
                    live.state.activate(known.name, known.powers, true);
                }
            });
        }
        Ok(())
    }
}

impl View {
    /// Returns the skills that the agent's definition names, and that it may load.
    fn preloaded_skills(&self) -> Vec<KnownSkill<'_>> {
        let Some((agent, powers)) = self.agent_type.as_ref().and_then(|name| self.snapshot.agent(name)) else {
            return Vec::new();
        };
        let may_load = |known: &KnownSkill<'_>| {
            known.skill.is_for_model
                && !self.denies_skill_by_rule(known.name)
                && (powers.is_trusted || !known.powers.is_trusted)
        };
        agent.skills.iter().filter_map(|name| self.skills.find(name)).filter(may_load).collect()
    }
}

impl Context {
    pub(super) fn subagent(&self, name: &str, purpose: Purpose, options: AgentOptions) -> Result<Self> {
        let session = self.session.child(name, purpose, options)?;
        Ok(Self { view: session.view()?, session, port: self.port.clone(), hook_directory: None })
    }

    /// Adds the text of the agent's preloaded skills to `outcome`. The skills grant nothing, because nobody approved them.
    pub(super) async fn preload_skills(&self, outcome: &mut Outcome) {
        for known in self.view.preloaded_skills() {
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
        self.has_model() && roles.all(|role| matches!(role.purpose, Purpose::Hosted | Purpose::Delegate))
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
        let mut step = Step::default();
        let chat = own.open_chat(&invocation.text, invocation.model.clone(), &mut step).await?;
        let reply = own.converse(chat, &mut step).await;
        invocation.messages.append(&mut step.messages);
        reply
            .map(|reply| reply.text())
            .map_err(|cause| Error::new(ErrorKind::SkillFailed, format!("the skill {:?} failed: {cause}", known.name)))
    }

    /// Fires SubagentStart in a subagent's session, and returns the chat that its definition gives it for `task`.
    async fn open_chat(&mut self, task: &str, model: Option<String>, step: &mut Step) -> Result<Chat> {
        drop(self.session.record("user", task.into()));
        let mut started = Box::pin(self.announce(Event::SubagentStart, Object::new())).await?;
        step.take_from(&mut started);
        step.messages.extend(started.reason.filter(|_| started.stopped));
        let (view, snapshot) = (&self.view, &self.view.snapshot);
        let definition = view.agent_type.as_ref().and_then(|name| snapshot.agent(name));
        let prompts =
            definition.into_iter().chain(snapshot.agent(GENERAL_PURPOSE)).map(|(agent, _)| agent.prompt(view.start()));
        let mut system = prompts.into_iter().find(|prompt| !prompt.trim().is_empty()).unwrap_or_default();
        system += &format!("\n\nThe working directory is {}.", view.cwd().display());
        let model = model.or_else(|| definition.filter(|(_, powers)| powers.is_trusted)?.0.model.clone());
        let task = started.context.into_iter().chain([task.to_owned()]).collect::<Vec<_>>().join("\n\n");
        let mut chat = Chat::new(model, system, task, REPLY_TOKENS);
        chat.max_turns = definition
            .and_then(|(agent, _)| agent.max_turns)
            .unwrap_or(limits::SUBAGENT_TURNS)
            .min(limits::SUBAGENT_TURNS);
        Ok(chat)
    }
}
