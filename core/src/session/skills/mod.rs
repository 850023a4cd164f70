//! Invoking skills: who may, what is rendered, and what a skill leaves in the session.

pub(super) mod attachments;
pub(super) mod discovery;
pub(super) mod inline_shell;
pub(super) mod known_skills;
pub(super) mod renders;

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use self::known_skills::KnownSkill;
use super::view::View;
use super::{Context, Operation, Session, ToolCall};
use crate::runtime::lock;
use crate::skills::{self, Piece, Values};
use crate::source::Owner;
use crate::wire::{self, Behavior, Event, Failure, Invocation, Object};
use crate::{Error, ErrorKind, Result, limits};
use agentcore_policy::RuleSet;
use agentcore_policy::tools::skill_name;

/// Who invokes a skill.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Invoker {
    #[default]
    User,
    Model,
    /// The host itself, which may invoke any skill, even one that is hidden from both.
    Host,
}

impl std::str::FromStr for Invoker {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        crate::error::from_name("by", name)
    }
}

impl Invocation {
    pub(super) fn absorb(&mut self, context: Vec<String>, messages: Vec<String>, failures: Vec<Failure>) {
        self.context.extend(context);
        self.messages.extend(messages);
        self.failures.extend(failures);
    }

    fn with_text(self, text: String) -> Self {
        Self { content: vec![wire::text_block(&text)], text, ..self }
    }

    /// For skills that were typed on one line.
    fn stack(mut self, next: Self) -> Self {
        self.text.extend(["\n\n", &next.text]);
        self.content.extend(next.content);
        self.grants.extend(next.grants);
        self.files.extend(next.files);
        self.absorb(next.context, next.messages, next.failures);
        Self {
            model: next.model.or(self.model),
            effort: next.effort.or(self.effort),
            repeated: self.repeated && next.repeated,
            ..self
        }
    }
}

enum Target<'a> {
    Local(KnownSkill<'a>),
    /// The name of what a server may have.
    Remote(&'a str),
}

/// With the skill, if that is to join this session.
type Prepared<'a> = (Invocation, Option<KnownSkill<'a>>);

pub(super) fn unknown(name: &str) -> Error {
    Error::new(ErrorKind::UnknownSkill, format!("there is no skill named {name:?}"))
}

/// The first word without its slash, and the rest.
fn first_command(line: &str) -> Option<(&str, &str)> {
    let line = line.trim_start().strip_prefix('/')?;
    Some(line.split_once(char::is_whitespace).map_or((line, ""), |(name, rest)| (name, rest.trim_start())))
}

impl View {
    fn target<'a>(&'a self, name: &'a str, by: Invoker) -> Result<Target<'a>> {
        let name = skill_name(name);
        let refuse = |cause: &str| Err(Error::refused(format!("the skill {name:?} {cause}")));
        match (self.skills.find(name), by) {
            (Some(known), Invoker::Host) => Ok(Target::Local(known)),
            (Some(known), _) if self.skills.is_waiting(&known) => Err(unknown(name)),
            (Some(known), Invoker::User) if !known.skill.is_for_user => refuse("cannot be invoked by the user"),
            (Some(known), Invoker::Model) if !known.skill.is_for_model => refuse("cannot be invoked by the model"),
            (Some(known), _) => Ok(Target::Local(known)),
            (None, _) => match self
                .snapshot
                .catalog
                .skills
                .iter()
                .find(|skill| skill.name == name)
                .and_then(|skill| skill.standing.reason())
            {
                Some(cause) => refuse(&format!("is not available: {cause}")),
                None if self.may_be_remote(name) => Ok(Target::Remote(name)),
                None => Err(unknown(name)),
            },
        }
    }

    fn may_be_remote(&self, name: &str) -> bool {
        let is_under = |server: &str| name.strip_prefix(server).is_some_and(|rest| rest.starts_with(':'));
        !self.servers_of(name).is_empty()
            || self.servers().iter().any(|server| is_under(&server.name) || is_under(&server.tool_prefix))
    }

    /// The skills that `/a /b text` starts with, and the text that they share.
    fn typed<'a>(&'a self, line: &'a str) -> Result<(Vec<Target<'a>>, &'a str)> {
        let (name, mut rest) = first_command(line).ok_or_else(|| unknown(line))?;
        let mut stack = vec![self.target(name, Invoker::User)?];
        let is_inline = |target: &Target<'_>| matches!(target, Target::Local(known) if known.skill.fork.is_none());
        while let Some((name, after)) =
            first_command(rest).filter(|_| stack.len() < limits::STACKED_SKILLS && is_inline(&stack[0]))
            && let Some(next) = self.target(name, Invoker::User).ok().filter(is_inline)
        {
            stack.push(next);
            rest = after;
        }
        Ok((stack, rest))
    }
}

impl Session {
    /// Renders a skill, and adds its grants and hooks to the session. The model's use passes the gate as a `Skill` call.
    /// For the user, `name` may be the whole line as typed, such as `/review /test src`.
    pub fn invoke_skill(&self, name: &str, args: &str, by: Invoker) -> Operation<Invocation> {
        let (name, args) = (name.to_owned(), args.to_owned());
        self.operate(move |context| async move {
            match (context.view.target(&name, by), by) {
                (Err(Error { kind: ErrorKind::UnknownSkill, .. }) | Ok(Target::Remote(_)), Invoker::User)
                    if args.is_empty() && name.trim_start().starts_with('/') =>
                {
                    context.invoke_typed(&name, true).await
                }
                (target, Invoker::User) => context.expand_typed(vec![target?], &args, true).await,
                (target, Invoker::Host) => context.invoke(target?, &args, by, true).await,
                (target, Invoker::Model) => {
                    target?;
                    context.invoke_for_model(&name, &args).await
                }
            }
        })
    }

    /// One that `is_preloaded` grants nothing.
    pub(super) fn activate(&self, known: KnownSkill<'_>, is_preloaded: bool) {
        let powers = known.powers;
        let has_powers = !powers.rules.is_empty()
            || !powers.broken_rules.is_empty()
            || !powers.hooks.is_empty()
            || powers.tool_list.is_some();
        let is_unread =
            known.skill.folder.is_some() && !lock(&self.0.live).state.invoked.iter().any(|name| name == known.name);
        if has_powers || is_unread {
            self.change(|live| {
                if has_powers {
                    live.state.activate(known.name, powers, is_preloaded);
                }
                let invoked = &mut live.state.invoked;
                invoked.extend(is_unread.then(|| known.name.to_owned()));
                invoked.drain(..invoked.len().saturating_sub(limits::REMEMBERED_SKILLS));
            });
        }
    }
}

impl Context {
    /// Invokes the skills that the user's `line` starts with.
    pub(super) async fn invoke_typed(&self, line: &str, host_can_fork: bool) -> Result<Invocation> {
        let (stack, args) = self.view.typed(line)?;
        self.expand_typed(stack, args, host_can_fork).await
    }

    /// No skill of a stack takes effect unless all of them expand.
    async fn expand_typed(&self, stack: Vec<Target<'_>>, args: &str, host_can_fork: bool) -> Result<Invocation> {
        let mut said = Invocation::default();
        for target in &stack {
            let (name, kind, source) = match target {
                Target::Local(known) => (known.name, "slash_command", known.skill.origin.source.to_string()),
                Target::Remote(name) => (*name, "mcp_prompt", "mcp".into()),
            };
            let fields = wire::object([
                ("expansion_type", kind.into()),
                ("command_name", name.into()),
                ("command_args", args.into()),
                ("command_source", source.into()),
                ("prompt", format!("/{name} {args}").trim_end().into()),
            ]);
            let outcome = self.fire(Event::UserPromptExpansion, fields, &mut Vec::new()).await?.outcome;
            if outcome.blocked || outcome.stopped {
                return Err(Error::refused(outcome.reason.unwrap_or_else(|| "a hook blocked the command".into())));
            }
            said.absorb(outcome.context, outcome.messages, outcome.failures);
        }
        let mut invocations = Vec::new();
        for target in stack {
            invocations.push(self.prepare(target, args, Invoker::User, host_can_fork).await?);
        }
        let mut invocation =
            invocations.into_iter().map(|prepared| self.commit(prepared)).reduce(Invocation::stack).unwrap_or_default();
        invocation.absorb(said.context, said.messages, said.failures);
        Ok(invocation)
    }

    async fn invoke_for_model(&self, name: &str, args: &str) -> Result<Invocation> {
        let (decision, permit) = self.approve(ToolCall::new("Skill", json!({"skill": name, "args": args}))?).await?;
        let permit = permit.ok_or_else(|| Error::refused(decision.reason.unwrap_or_default()))?;
        let mut invocation = self.invoke_input(&permit.into_input(), true).await?;
        invocation.absorb(decision.context, decision.messages, decision.failures);
        Ok(invocation)
    }

    async fn invoke_input(&self, input: &Object, host_can_fork: bool) -> Result<Invocation> {
        let text = |field| input.get(field).filter(|value| !value.is_null()).map(wire::spell).unwrap_or_default();
        let (name, args) = (text("skill"), text("args"));
        self.invoke(self.view.target(&name, Invoker::Model)?, &args, Invoker::Model, host_can_fork).await
    }

    /// For a `Skill` call that has passed the gate. Its text goes straight to the model, so no fork is left to the host.
    pub(super) async fn run_skill_tool(&self, input: &Object) -> Result<Invocation> {
        let invocation = self.invoke_input(input, false).await?;
        let note = || {
            format!(
                "The skill {} is loaded already. If its text is no longer above, ask for it again.",
                invocation.name
            )
        };
        Ok(if invocation.repeated {
            let note = note();
            invocation.with_text(note)
        } else {
            invocation
        })
    }

    async fn invoke(
        &self,
        target: Target<'_>,
        arguments: &str,
        by: Invoker,
        host_can_fork: bool,
    ) -> Result<Invocation> {
        Ok(self.commit(self.prepare(target, arguments, by, host_can_fork).await?))
    }

    /// All that can fail.
    async fn prepare<'a>(
        &self,
        target: Target<'a>,
        arguments: &str,
        by: Invoker,
        host_can_fork: bool,
    ) -> Result<Prepared<'a>> {
        let known = match target {
            Target::Local(known) => known,
            Target::Remote(name) => {
                return Ok((self.invoke_remote(name, arguments, by).await.ok_or_else(|| unknown(name))??, None));
            }
        };
        let mut invocation = self.render(known, arguments, by, false).await?;
        Ok(match known.skill.fork.as_ref().filter(|_| known.powers.is_trusted) {
            Some(fork) if self.can_run_fork() => {
                let answer = self.run_fork(known, fork, &mut invocation).await?;
                (
                    Invocation {
                        grants: Vec::new(),
                        model: None,
                        effort: None,
                        files: Vec::new(),
                        ..invocation.with_text(answer)
                    },
                    None,
                )
            }
            Some(fork) if host_can_fork => (Invocation { fork: Some(fork.clone()), ..invocation }, None),
            _ => (invocation, Some(known)),
        })
    }

    fn commit(&self, (mut invocation, joining): Prepared<'_>) -> Invocation {
        if let Some(known) = joining {
            self.session.activate(known, false);
            invocation.repeated = lock(&self.session.0.renders).add(known.name, &invocation.text);
        }
        invocation
    }

    /// It leaves nothing in the session. Nobody has approved the grants of one that `is_preloaded`.
    pub(super) async fn render(
        &self,
        known: KnownSkill<'_>,
        arguments: &str,
        by: Invoker,
        is_preloaded: bool,
    ) -> Result<Invocation> {
        let KnownSkill { name, skill, powers, .. } = known;
        let notice = match skill.origin.owner {
            _ if !powers.is_trusted => Some("[shell command not run: the skill is not trusted]"),
            Owner::User | Owner::Workspace if self.view.snapshot.disables_skill_shell => {
                Some("[shell command execution disabled by policy]")
            }
            _ => None,
        };
        let effort = skill.effort.or(self.session.options().effort);
        let values = Values { arguments, session_id: self.session.id(), project: self.view.start(), effort };
        let pieces = skills::render(skill, &values, notice).map_err(Error::refused)?;

        let uses_data = |_: &_| powers.is_trusted && skill.body.text().contains("CLAUDE_PLUGIN_DATA");
        skill.plugin.as_deref().filter(uses_data).inspect(|plugin| plugin.create_data_folder());

        let own_rules = powers.rules.iter().filter(|rule| !is_preloaded || rule.behavior != Behavior::Allow);
        let own_rules = Arc::new(RuleSet::new(own_rules.chain(&powers.broken_rules).cloned()));
        // No command runs unless all of them may.
        let permits =
            pieces.iter().filter_map(Piece::command).map(|command| self.permit_inline(skill, command, &own_rules));
        let mut permits = permits.collect::<Result<Vec<_>>>()?.into_iter();
        let mut invocation = Invocation {
            name: name.to_owned(),
            grants: powers.grants().collect(),
            model: skill.model.clone().filter(|_| powers.is_trusted),
            effort: skill.effort.filter(|_| powers.is_trusted),
            files: self.attachments(known, pieces.iter().filter_map(Piece::text), arguments, by),
            ..Invocation::default()
        };
        let mut text = String::new();
        for piece in pieces {
            match piece {
                Piece::Text(piece) => text.push_str(&piece),
                Piece::Command(_) => {
                    let permit = permits.next().expect("each command has a permit");
                    text.push_str(&self.run_inline(skill, permit, by, &mut invocation).await?);
                }
            }
        }
        let variants = self.view.skills.nested().filter(|other| other.skill.name == name && other.name != name);
        let variants = variants.filter(|other| by != Invoker::Model || other.skill.is_for_model);
        text.extend(variants.map(|other| {
            format!("\n\nFor files in {}/, use the skill {} instead.", other.scope.unwrap_or_default(), other.name)
        }));
        Ok(invocation.with_text(text))
    }
}
