//! A skill's inline shell: checked as a Bash call, offered to hooks, then run.

use std::slice;
use std::sync::Arc;
use std::time::Duration;

use serde_json::json;

use crate::runtime::{self, Task};
use crate::session::events::command::Launch;
use crate::session::standard::ExitMeaning;
use crate::session::{Context, Invoker};
use crate::skills::Skill;
use crate::wire::{self, Behavior, Event, Invocation};
use crate::{Argument, Error, ErrorKind, Result, Service, limits, platform};
use agentcore_policy::shell::Script;
use agentcore_policy::{Next, Permit, Policy, RuleSet};

const SHELL_TIMEOUT: Duration = Duration::from_secs(120);

impl Context {
    /// Inline shell never prompts: anything but allow aborts the skill.
    pub(in crate::session) fn permit_inline(
        &self,
        skill: &Skill,
        command: &str,
        own_rules: &Arc<RuleSet>,
    ) -> Result<Permit> {
        let (policy, input) = (self.view.policy(), wire::object([("command", command.into())]));
        let rules = &[policy.rules, slice::from_ref(own_rules)].concat();
        let ruling = self.view.decide_alone(&Policy { rules, ..policy }, shell_tool(skill), input, false);
        let reason = ruling.reason().unwrap_or_default();
        let Next::Allow(permit) = ruling.next else {
            return Err(Error::refused(format!(
                "Shell command permission check failed for pattern \"{command}\": {reason}"
            )));
        };
        Ok(permit)
    }

    pub(in crate::session) async fn run_inline(
        &self,
        skill: &Skill,
        permit: Permit,
        by: Invoker,
        invocation: &mut Invocation,
    ) -> Result<String> {
        let command = &wire::spell(&permit.into_input()["command"]);
        let invoked_by = match by {
            Invoker::User => "user",
            Invoker::Model => "claude",
            Invoker::Host => "other",
        };
        let fields = wire::object([
            ("tool_name", shell_tool(skill).into()),
            ("tool_input", json!({"command": command})),
            ("tool_use_id", self.session.next_call_id().into()),
            ("command_name", skill.name.as_str().into()),
            ("command_source", skill.origin.source.to_string().into()),
            ("invoked_by", invoked_by.into()),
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
        let output = match self.session.service(Service::RunShell) {
            Some(runner) => {
                let request =
                    json!({"command": command, "shell": shell_tool(skill).to_lowercase(), "cwd": self.view.cwd()});
                let answer =
                    runtime::within(SHELL_TIMEOUT, self.port.ask(&runner, Argument::Json(request.into()))).await;
                let answer = answer.unwrap_or_else(|| Err("timed out".into()));
                answer.map(|output| if output.is_null() { String::new() } else { wire::spell(&output) })
            }
            None => self.run_command(skill, command).await,
        };
        match output.as_deref().map(str::trim) {
            Ok("") => Ok("(Bash completed with no output)".into()),
            Ok(output) => Ok(self.session.shorten(output.to_owned(), limits::INLINE_OUTPUT_CHARS)),
            Err(cause) => {
                let message = format!("Shell command failed for pattern \"{command}\": {cause}");
                Err(Error::new(ErrorKind::SkillFailed, self.session.shorten(message, limits::INLINE_OUTPUT_CHARS)))
            }
        }
    }

    async fn run_command(&self, skill: &Skill, command: &str) -> Result<String, String> {
        let argv = match skill.uses_powershell {
            true => Ok(runtime::shell::powershell(command, &self.view.snapshot.environment, skill.origin.owner)),
            false => platform::bash(command),
        };
        let launch = Launch {
            argv: argv.map_err(|error| error.to_string())?,
            cwd: self.view.cwd(),
            owner: skill.origin.owner,
            variables: Vec::new(),
            input: "".into(),
            timeout: SHELL_TIMEOUT,
            merges_output: true,
            is_background: false,
        };
        let running = self.launch(launch).map_err(|error| error.to_string())?;
        let captured = Task::run(running).await.flatten().map_err(|error| error.to_string())?;
        let is_answer = || ExitMeaning::of(&Script::bash(command, self.view.shell_setting(self.view.cwd()))).is_some();
        match captured.status.code() {
            _ if captured.has_overflowed => Err("it printed more than the limit".into()),
            Some(code) if code == 0 || (code == 1 && is_answer()) => Ok(captured.stdout),
            _ => Err(format!("{}\n{}", captured.status, captured.stdout.trim())),
        }
    }
}

fn shell_tool(skill: &Skill) -> &'static str {
    if skill.uses_powershell { "PowerShell" } else { "Bash" }
}
