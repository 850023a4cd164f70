//! Listing and invoking skills: the gate, and what a skill leaves in the session.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::state::ActiveSkill;
use super::view::View;
use super::{Context, Operation, Session, ToolCall};
use crate::permissions::RuleSet;
use crate::skills::{self, Piece, Skill, Values};
use crate::source::Owner;
use crate::wire::{self, Behavior, Event, Failure, Invocation, Object, Tool};
use crate::{Error, ErrorKind, Result};

/// Who invokes a skill.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Invoker {
    #[default]
    User,
    Model,
}

impl std::str::FromStr for Invoker {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        wire::from_name("by", name)
    }
}

impl Invocation {
    pub(super) fn absorb(&mut self, context: Vec<String>, messages: Vec<String>, failures: Vec<Failure>) {
        self.context.extend(context);
        self.messages.extend(messages);
        self.failures.extend(failures);
    }
}

impl View {
    pub(super) fn skills_for_model(&self) -> Vec<&Skill> {
        let is_denied = |skill: &Skill| {
            let input = wire::object([("skill", skill.name.as_str().into())]);
            self.assess(&self.call("Skill", &input, self.start()), None).denial().is_some()
        };
        self.snapshot
            .catalog
            .skills
            .iter()
            .filter(|skill| skill.standing.is_active() && skill.is_for_model && !is_denied(skill))
            .collect()
    }

    fn find_skill(&self, name: &str, by: Invoker) -> Result<usize> {
        let catalog = &self.snapshot.catalog;
        let Some(index) = catalog.find(name) else {
            let cause =
                catalog.skills.iter().find(|skill| skill.name == name).and_then(|skill| skill.standing.reason());
            return Err(match cause {
                Some(cause) => Error::refused(format!("the skill {name:?} is not available: {cause}")),
                None => Error::new(ErrorKind::UnknownSkill, format!("there is no skill named {name:?}")),
            });
        };
        match by {
            Invoker::User if !catalog.skills[index].is_for_user => {
                Err(Error::refused(format!("only the model can invoke the skill {name:?}")))
            }
            Invoker::Model if !catalog.skills[index].is_for_model => {
                Err(Error::refused(format!("only the user can invoke the skill {name:?}")))
            }
            _ => Ok(index),
        }
    }
}

impl Session {
    /// One line for each skill that the model may use, or nothing if there is none.
    pub fn skill_listing(&self) -> Result<String> {
        let view = self.view()?;
        Ok(skills::listing(&view.skills_for_model(), &view.snapshot.listing_budget))
    }

    /// Renders a skill, and adds its grants and hooks to the session. The model's use passes the gate as a `Skill` call.
    pub fn invoke_skill(&self, name: &str, args: &str, by: Invoker) -> Operation<Invocation> {
        let (name, args) = (name.to_owned(), args.to_owned());
        self.operate(move |context| async move {
            let index = match context.view.find_skill(&name, by) {
                Ok(index) => index,
                Err(error) => return context.invoke_remote(&name, &args, by).await.unwrap_or(Err(error)),
            };
            if by == Invoker::User {
                return context.expand_typed(index, &args).await;
            }
            let decision = context.approve(ToolCall::new("Skill", json!({"skill": name, "args": args}))?).await?;
            if decision.behavior != Behavior::Allow {
                return Err(Error::refused(decision.reason.unwrap_or_else(|| "a hook deferred the call".into())));
            }
            let mut invocation = context.run_skill_tool(&decision.input).await?;
            invocation.absorb(decision.context, decision.messages, decision.failures);
            Ok(invocation)
        })
    }
}

impl Context {
    pub(super) fn skill_tool(&self) -> Option<Tool> {
        let properties = json!({
            "skill": {"type": "string", "description": "The skill's name, as listed"},
            "args": {"type": "string", "description": "Arguments for the skill"},
        });
        (!self.view.skills_for_model().is_empty()).then(|| Tool {
            name: "Skill".into(),
            description: "Loads the instructions of a listed skill. Use it when a skill's description fits the task."
                .into(),
            schema: wire::object([
                ("type", "object".into()),
                ("properties", properties),
                ("required", json!(["skill"])),
            ]),
        })
    }

    async fn expand_typed(&self, index: usize, args: &str) -> Result<Invocation> {
        let skill = &self.view.snapshot.catalog.skills[index];
        let fields = wire::object([
            ("expansion_type", "slash_command".into()),
            ("command_name", skill.name.as_str().into()),
            ("command_args", args.into()),
            ("command_source", skill.origin.source.to_string().into()),
            ("prompt", format!("/{} {args}", skill.name).trim_end().into()),
        ]);
        let outcome = self.fire(Event::UserPromptExpansion, fields, &mut Vec::new()).await?.outcome;
        if outcome.blocked || outcome.stopped {
            return Err(Error::refused(outcome.reason.unwrap_or_else(|| "a hook blocked the command".into())));
        }
        let mut invocation = self.invoke(index, args, Invoker::User).await?;
        invocation.absorb(outcome.context, outcome.messages, outcome.failures);
        Ok(invocation)
    }

    /// For a `Skill` call that has passed the gate.
    pub(super) async fn run_skill_tool(&self, input: &Object) -> Result<Invocation> {
        let text = |field| input.get(field).filter(|value| !value.is_null()).map(wire::spell).unwrap_or_default();
        self.invoke(self.view.find_skill(&text("skill"), Invoker::Model)?, &text("args"), Invoker::Model).await
    }

    async fn invoke(&self, index: usize, arguments: &str, by: Invoker) -> Result<Invocation> {
        let snapshot = &self.view.snapshot;
        let (skill, powers) = (&snapshot.catalog.skills[index], &snapshot.powers[index]);
        let notice = match skill.origin.owner {
            owner if !snapshot.trust.admits(owner) => Some("[shell command not run: the workspace is not trusted]"),
            owner if snapshot.disables_skill_shell && owner != Owner::Policy => {
                Some("[shell command execution disabled by policy]")
            }
            _ => None,
        };
        let values = Values { arguments, session_id: self.session.id(), project: self.view.start() };
        let pieces = skills::render(skill, &values, notice).map_err(Error::refused)?;

        let own_rules = RuleSet::new(powers.rules.clone(), powers.gaps.clone());
        for piece in &pieces {
            if let Piece::Command(command) = piece {
                self.check_inline(skill, command, &own_rules)?;
            }
        }
        let grants =
            powers.rules.iter().filter(|rule| rule.behavior == Behavior::Allow).map(|rule| rule.text.clone()).collect();
        let mut invocation =
            Invocation { name: skill.name.clone(), grants, fork: skill.fork.clone(), ..Invocation::default() };
        let mut text = String::new();
        for piece in pieces {
            match piece {
                Piece::Text(piece) => text.push_str(&piece),
                Piece::Command(command) => text.push_str(&self.run_inline(skill, &command, by, &mut invocation).await?),
            }
        }

        if !powers.rules.is_empty() || !powers.gaps.is_empty() || !powers.hooks.is_empty() {
            self.session.change(|live| {
                live.state.skills.retain(|active| active.name != skill.name);
                live.state.skills.push(ActiveSkill {
                    name: skill.name.clone(),
                    has_rules: true,
                    spent_hooks: Vec::new(),
                });
            });
        }
        Ok(Invocation { content: vec![wire::text_block(&text)], text, ..invocation })
    }
}
