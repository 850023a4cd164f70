//! Listing and invoking skills: the gate, inline shell, and what a skill leaves in the session.

use std::io;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::command::{self, Launch};
use super::state::ActiveSkill;
use super::view::View;
use super::{Context, Operation, Session, ToolCall};
use crate::permissions::{Advice, RuleSet, Verdict};
use crate::runtime::Task;
use crate::skills::{self, Piece, Skill, Values};
use crate::source::Owner;
use crate::wire::{self, Behavior, Event, Invocation, Object};
use crate::{Error, ErrorKind, Result};

const SHELL_TIMEOUT: Duration = Duration::from_secs(120);
/// For these, exit code 1 is an answer.
const ANSWERING_COMMANDS: &[&str] =
    &["grep ", "egrep ", "fgrep ", "rg ", "find ", "diff ", "test ", "[ ", "git diff", "git grep "];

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

fn refused(message: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Refused, message)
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
                Some(cause) => refused(format!("the skill {name:?} is not available: {cause}")),
                None => Error::new(ErrorKind::UnknownSkill, format!("there is no skill named {name:?}")),
            });
        };
        match by {
            Invoker::User if !catalog.skills[index].is_for_user => {
                Err(refused(format!("only the model can invoke the skill {name:?}")))
            }
            Invoker::Model if !catalog.skills[index].is_for_model => {
                Err(refused(format!("only the user can invoke the skill {name:?}")))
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
            let index = context.view.find_skill(&name, by)?;
            if by == Invoker::User {
                return context.expand_typed(index, &args).await;
            }
            let decision = context.approve(ToolCall::new("Skill", json!({"skill": name, "args": args}))?).await?;
            if decision.behavior != Behavior::Allow {
                return Err(refused(decision.reason.unwrap_or_else(|| "a hook deferred the call".into())));
            }
            Ok(Invocation { context: decision.context, ..context.run_skill_tool(&decision.input).await? })
        })
    }
}

impl Context {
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
            return Err(refused(outcome.reason.unwrap_or_else(|| "a hook blocked the command".into())));
        }
        Ok(Invocation { context: outcome.context, ..self.invoke(index, args, Invoker::User).await? })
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
        let pieces = skills::render(skill, &values, notice).map_err(refused)?;

        let own_rules = RuleSet::new(powers.rules.clone(), powers.gaps.clone());
        for piece in &pieces {
            if let Piece::Command(command) = piece {
                self.check_inline(skill, command, &own_rules)?;
            }
        }
        let mut text = String::new();
        for piece in pieces {
            match piece {
                Piece::Text(piece) => text.push_str(&piece),
                Piece::Command(command) => text.push_str(&self.run_inline(skill, &command, by).await?),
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
        let grants =
            powers.rules.iter().filter(|rule| rule.behavior == Behavior::Allow).map(|rule| rule.text.clone()).collect();
        Ok(Invocation {
            name: skill.name.clone(),
            content: vec![wire::text_block(&text)],
            text,
            grants,
            fork: skill.fork.clone(),
            context: Vec::new(),
        })
    }

    /// Inline shell never prompts: anything but allow aborts the skill.
    fn check_inline(&self, skill: &Skill, command: &str, own_rules: &RuleSet) -> Result<()> {
        let input = wire::object([("command", command.into())]);
        let call = self.view.call(shell_tool(skill), &input, self.view.start());
        match self.view.assess(&call, Some(own_rules)).verdict(Advice::default(), self.view.mode) {
            Verdict::Allow(_) => Ok(()),
            Verdict::Ask { reason, .. } | Verdict::Deny(reason) => {
                Err(refused(format!("Shell command permission check failed for pattern \"{command}\": {reason}")))
            }
            Verdict::Defer(_) => Err(refused("an inline command cannot be deferred")),
        }
    }

    async fn run_inline(&self, skill: &Skill, command: &str, by: Invoker) -> Result<String> {
        let fields = wire::object([
            ("tool_name", shell_tool(skill).into()),
            ("tool_input", json!({"command": command})),
            ("tool_use_id", self.session.next_call_id().into()),
            ("command_name", skill.name.as_str().into()),
            ("invoked_by", if by == Invoker::User { "user" } else { "claude" }.into()),
        ]);
        let outcome = self.fire(Event::PreSkillShellCommand, fields, &mut Vec::new()).await?.into_outcome();
        let reason = outcome.reason.as_deref().unwrap_or("no reason was given");
        if outcome.stopped {
            return Err(refused(reason));
        }
        if outcome.permission > Some(Behavior::Allow) || outcome.values.contains_key("updatedInput") {
            return Ok(format!("[not run: blocked by hook: {reason}]"));
        }

        let failed = |cause: &dyn std::fmt::Display| {
            Error::new(ErrorKind::SkillFailed, format!("Shell command failed for pattern \"{command}\": {cause}"))
        };
        let launch = Launch {
            argv: command::shell("bash", skill.uses_powershell, command),
            cwd: self.view.start(),
            owner: skill.origin.owner,
            bundle: None,
            input: "".into(),
            timeout: SHELL_TIMEOUT,
            merges_output: true,
        };
        let running = self.launch(launch).map_err(|error| failed(&error))?;
        let captured = Task::run(running).await.flatten().map_err(|error: io::Error| failed(&error))?;
        let last = command
            .rsplit(['|', ';', '\n'])
            .next()
            .and_then(|last| last.rsplit("&&").next())
            .unwrap_or(command)
            .trim_start();
        match (captured.status.code(), captured.stdout.trim()) {
            _ if captured.has_overflowed => Err(failed(&"it printed more than the limit")),
            (code, output)
                if code != Some(0)
                    && !(code == Some(1) && ANSWERING_COMMANDS.iter().any(|name| last.starts_with(name))) =>
            {
                Err(failed(&format!("{}\n{output}", captured.status)))
            }
            (_, "") => Ok("(Bash completed with no output)".into()),
            (_, output) => Ok(output.to_owned()),
        }
    }
}

fn shell_tool(skill: &Skill) -> &'static str {
    if skill.uses_powershell { "PowerShell" } else { "Bash" }
}
