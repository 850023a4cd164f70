//! The Agent tool, with which the model hands a task to a subagent.

use agentcore_policy::Permit;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::agent_loop::{Chat, LoopEnd};
use super::{Purpose, Role};
use crate::runtime::lock;
use crate::session::calls::tools::Ran;
use crate::session::conversation::batch::{Answered, Batch};
use crate::session::state::State;
use crate::session::{AgentOptions, Context, Session, Step};
use crate::skills::GENERAL_PURPOSE;
use crate::wire::{self, Decision, Object, Outcome, Tool};
use crate::{Result, limits};

pub(in crate::session) const AGENT: &str = "Agent";

/// A subagent that waits for a person. It is plain data, so that it can be saved with its parent.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(in crate::session) struct Subagent {
    id: String,
    state: State,
    chat: Chat,
}

pub(in crate::session) enum Delegated {
    Ended(Ran),
    Waiting(Box<Subagent>),
}

fn agent_type(input: &Object) -> &str {
    input.get("subagent_type").and_then(Value::as_str).unwrap_or(GENERAL_PURPOSE)
}

impl Context {
    /// Returns whether the library runs Agent calls here. A host that has an Agent tool of its own keeps it.
    pub(in crate::session) fn can_delegate(&self) -> bool {
        self.has_model()
            && self.view.judge.is_none()
            && self.session.lineage().count() <= limits::AGENT_DEPTH
            && !self.view.mappings().any(|(name, own)| name == AGENT || own.known_name() == Some(AGENT))
    }

    pub(in crate::session) fn agent_tool(&self) -> Tool {
        let is_denied = |name: &str| self.view.denies(AGENT, wire::object([("subagent_type", name.into())]));
        let agents: Vec<_> = self.view.snapshot.usable_agents().filter(|agent| !is_denied(&agent.name)).collect();
        let lines: String =
            agents.iter().map(|agent| format!("\n- {}: {:.1024}", agent.name, agent.description)).collect();
        let description = format!(
            "Hands a task to a subagent, and returns its last answer. The subagent sees none of this conversation, so \
             the prompt must say all that it needs. The types of subagent are:{lines}"
        );
        let properties = json!({
            "description": {"type": "string", "description": "The task in a few words"},
            "prompt": {"type": "string", "description": "The whole task"},
            "subagent_type": {"type": "string", "description": format!("The default is {GENERAL_PURPOSE}")},
        });
        Tool::built_in(AGENT, &description, properties, &["prompt"])
    }

    pub(in crate::session) fn check_agent_input(&self, input: &Object) -> Result<(), String> {
        self.agent_tool().check_input(input)?;
        let (wanted, agents) = (agent_type(input), || self.view.snapshot.usable_agents());
        if input["prompt"].as_str().is_none_or(|prompt| prompt.trim().is_empty()) {
            return Err("The prompt of an Agent call must not be empty.".into());
        } else if agents().all(|agent| agent.name != wanted) {
            let names: Vec<_> = agents().map(|agent| &*agent.name).collect();
            return Err(format!("There is no agent of the type {wanted:?}. The types are: {}.", names.join(", ")));
        }
        Ok(())
    }
}

impl Subagent {
    pub fn pending(&self) -> Vec<Decision> {
        self.state.conversation.iter().flat_map(|saved| &saved.progress.batch).flat_map(Batch::pending).collect()
    }

    /// Runs the subagent that an allowed Agent call asks for.
    pub async fn start(parent: &Context, permit: Permit, may_wait: bool) -> Delegated {
        let (input, mut step) = (permit.into_input(), Step::default());
        let started = async {
            // A hook may have rewritten the input since it was checked.
            parent.check_agent_input(&input)?;
            let own = parent.subagent(agent_type(&input), Purpose::Delegate, AgentOptions::default());
            let mut own = own.map_err(|error| error.message)?;
            let chat = own.open_chat(&wire::spell(&input["prompt"]), None, &mut step).await;
            Ok((own, chat.map_err(|error| error.message)?))
        };
        match started.await {
            Ok((own, chat)) => Self::drive(own, chat, may_wait, None, step).await,
            Err(cause) => Delegated::Ended(Ran::Failed(cause)),
        }
    }

    pub async fn resume(self, parent: &Context, answered: Option<Answered<'_>>) -> Delegated {
        let role = Role { parent: parent.session.clone(), id: self.id, purpose: Purpose::Delegate };
        let session = Session::join(parent.session.0.family.clone(), Some(role), self.state);
        match (Context { session, ..parent.clone() }).refreshed() {
            Ok(own) => Self::drive(own, self.chat, true, answered, Step::default()).await,
            Err(error) => Delegated::Ended(Ran::Failed(error.message)),
        }
    }

    async fn drive(
        own: Context,
        mut chat: Chat,
        may_wait: bool,
        answered: Option<Answered<'_>>,
        mut step: Step,
    ) -> Delegated {
        let (session, id) = (&own.session, own.session.agent_id().unwrap_or_default().to_owned());
        let end = own.run_loop(&mut chat, may_wait, answered, &mut step).await;
        let mut said = Outcome { messages: step.messages, ..Outcome::default() };
        let ran = match end {
            Ok(LoopEnd::Waiting) => match session.save_conversation() {
                Ok(conversation) => {
                    let state = State { conversation, ..lock(&session.0.live).state.clone() };
                    return Delegated::Waiting(Self { id, state, chat }.into());
                }
                Err(error) => Ran::Failed(error.message),
            },
            Ok(LoopEnd::Replied(reply)) => {
                let content = vec![wire::text_block(reply.text())];
                let response =
                    json!({"status": "completed", "agentId": id, "agentType": own.view.agent_type, "content": content});
                Ran::Shaped { content, response }
            }
            Ok(LoopEnd::Stopped) => {
                said.stopped = true;
                Ran::Failed("The subagent was stopped.".into())
            }
            Err(cause) => Ran::Failed(format!("The subagent failed: {cause}")),
        };
        Delegated::Ended(Ran::Reported(ran.into(), said.into()))
    }
}
