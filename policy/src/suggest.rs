//! "Always allow": updates that would approve a call from now on, and grant no more than they say.

use crate::paths::{self, Access, Location};
use crate::rules::{self, runs_any_code};
use crate::shell::SimpleCommand;
use crate::subject::Subject;
use crate::tools::Kind;
use crate::{Behavior, Destination, Lowered, Mode, PermissionUpdate, Policy, RuleValue, SYSTEM, UpdateType};

const MAX_RULES: usize = 5;

#[derive(Default)]
pub(crate) struct Suggestions {
    /// For the local settings file.
    lasting: Vec<RuleValue>,
    updates: Vec<PermissionUpdate>,
}

fn add_rules(rules: Vec<RuleValue>, destination: Destination) -> PermissionUpdate {
    let update = PermissionUpdate::new(UpdateType::AddRules, destination);
    PermissionUpdate { behavior: Some(Behavior::Allow), rules: Some(rules), ..update }
}

fn is_subcommand(word: &str) -> bool {
    word.starts_with(|c: char| c.is_ascii_lowercase())
        && word.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-')
}

impl Suggestions {
    fn add(&mut self, tool: &str, content: Option<String>) {
        let rule = RuleValue { tool_name: tool.to_owned(), rule_content: content };
        // A star or backslash in a rule does not stand for itself.
        let is_literal = |text: &str| !text.strip_suffix(" *").unwrap_or(text).contains(['*', '\\', '\n']);
        let text = rule.to_string();
        if self.lasting.len() < MAX_RULES
            && rule.rule_content.as_deref().is_none_or(is_literal)
            && rules::refuse_invisible(&text).is_ok()
            && rules::split(&text).is_ok()
            && !self.lasting.contains(&rule)
        {
            self.lasting.push(rule);
        }
    }

    pub fn for_tool(&mut self, call: &Lowered<'_>) {
        let is_plain_name = |name: &str| name.chars().all(|c| c.is_alphanumeric() || "_-".contains(c));
        // `mcp__a` would be a whole server.
        let is_one_tool =
            is_plain_name(call.tool) && call.tool.strip_prefix("mcp__").is_none_or(|rest| rest.contains("__"));
        match (call.subject, &call.info.skill) {
            (Subject::Host(host), _) => self.add(call.tool, Some(format!("domain:{host}"))),
            (_, Some((name, _))) if !name.contains('*') => self.add(call.tool, Some(name.clone())),
            (Subject::Nothing, _) if is_one_tool && call.kind != Some(Kind::Question) => self.add(call.tool, None),
            _ => {}
        }
    }

    pub fn for_command(&mut self, tool: &str, part: &SimpleCommand) {
        let tool = if tool == "Monitor" { "Bash" } else { tool };
        let is_lone_program = part.programs.last() == Some(&part.harmless)
            && (part.files.is_empty() || part.words[part.harmless].text == "git")
            && !part.needs_exact_rule;
        match &part.words[part.harmless..] {
            [program, second, ..]
                if is_lone_program && is_subcommand(&second.raw) && !matches!(&*program.text, "eval" | "trap") =>
            {
                self.add(tool, Some(format!("{} {} *", program.raw, second.raw)));
            }
            // It reads its program from a pipe or heredoc, which the rule would not name.
            _ if runs_any_code(&part.written(part.harmless)) => {}
            words if part.is_single_spaced && !words.iter().any(|word| word.raw.contains('*') || word.has_hole()) => {
                self.add(tool, Some(part.written(part.harmless)));
            }
            _ => {}
        }
    }

    pub fn for_file(&mut self, policy: &Policy<'_>, location: &Location, access: Access, is_inside: bool) {
        let folder_of = |path: &std::path::Path| {
            let folder = if policy.anchors.is_folder(path) { path } else { path.parent()? };
            folder.parent().and(folder.to_str()).map(str::to_owned)
        };
        let for_session = |kind| PermissionUpdate::new(kind, Destination::Session);
        if access == Access::Write && policy.mode == Mode::Default {
            self.updates.push(PermissionUpdate { mode: Some(Mode::AcceptEdits), ..for_session(UpdateType::SetMode) });
        }
        if is_inside {
            return;
        }
        if access == Access::Write {
            let directories = location.real.iter().map(|path| folder_of(path)).collect::<Option<Vec<_>>>();
            self.updates.extend(
                directories
                    .map(|all| PermissionUpdate { directories: Some(all), ..for_session(UpdateType::AddDirectories) }),
            );
        } else if let Some(mut folders) = location.forms().map(folder_of).collect::<Option<Vec<_>>>() {
            folders.dedup();
            let rule = |folder: &String| RuleValue {
                tool_name: "Read".into(),
                rule_content: Some(format!("/{}/**", paths::escape(&SYSTEM.to_posix(folder)))),
            };
            self.updates.push(add_rules(folders.iter().map(rule).collect(), Destination::Session));
        }
    }

    pub fn into_updates(mut self) -> Vec<PermissionUpdate> {
        if !self.lasting.is_empty() {
            self.updates.push(add_rules(self.lasting, Destination::LocalSettings));
        }
        self.updates
    }
}
