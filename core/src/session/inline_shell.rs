//! A skill's inline shell: checked as a Bash call, offered to hooks, then run.

use std::io;
use std::time::Duration;

use serde_json::json;

use super::command::{self, Launch};
use super::{Context, Invoker};
use crate::permissions::{Advice, RuleSet, Verdict};
use crate::runtime::Task;
use crate::skills::Skill;
use crate::wire::{self, Behavior, Event, Invocation};
use crate::{Error, ErrorKind, Result};

const SHELL_TIMEOUT: Duration = Duration::from_secs(120);
/// For these, exit code 1 is an answer.
const ANSWERING_COMMANDS: &[&str] =
    &["grep ", "egrep ", "fgrep ", "rg ", "find ", "diff ", "test ", "[ ", "git diff", "git grep "];

impl Context {
    /// Inline shell never prompts: anything but allow aborts the skill.
    pub(super) fn check_inline(&self, skill: &Skill, command: &str, own_rules: &RuleSet) -> Result<()> {
        let input = wire::object([("command", command.into())]);
        let call = self.view.call(shell_tool(skill), &input, self.view.start());
        match self.view.assess(&call, Some(own_rules)).verdict(Advice::default(), self.view.mode) {
            Verdict::Allow(_) => Ok(()),
            Verdict::Ask { reason, .. } | Verdict::Deny(reason) => Err(Error::refused(format!(
                "Shell command permission check failed for pattern \"{command}\": {reason}"
            ))),
            Verdict::Defer(_) => Err(Error::refused("an inline command cannot be deferred")),
        }
    }

    pub(super) async fn run_inline(
        &self,
        skill: &Skill,
        command: &str,
        by: Invoker,
        invocation: &mut Invocation,
    ) -> Result<String> {
        let fields = wire::object([
            ("tool_name", shell_tool(skill).into()),
            ("tool_input", json!({"command": command})),
            ("tool_use_id", self.session.next_call_id().into()),
            ("command_name", skill.name.as_str().into()),
            ("invoked_by", if by == Invoker::User { "user" } else { "claude" }.into()),
        ]);
        let outcome = self.fire(Event::PreSkillShellCommand, fields, &mut Vec::new()).await?.into_outcome();
        invocation.absorb(outcome.context, outcome.messages, outcome.failures);
        let reason = outcome.reason.as_deref().unwrap_or("no reason was given");
        if outcome.stopped {
            return Err(Error::refused(reason));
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
