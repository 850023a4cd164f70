//! Faults in rules that load, but do less or more than their author meant.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use super::pattern::Scope;
use super::{Rule, RuleSet, tools};
use crate::diagnostic::{Code, Diagnostics};
use crate::spelling;
use crate::wire::Behavior;

const SYSTEM_FOLDERS: &[&str] =
    &["Users", "dev", "etc", "home", "mnt", "opt", "private", "proc", "root", "tmp", "usr", "var"];

impl Rule {
    fn name_and_specifier(&self) -> (&str, &str) {
        let text = self.text.trim();
        text.strip_suffix(')').and_then(|text| text.split_once('(')).unwrap_or((text, ""))
    }

    /// Whether it allows every shell command.
    pub fn opens_the_shell(&self) -> bool {
        self.behavior == Behavior::Allow && ["Bash", "PowerShell"].iter().any(|tool| self.covers_tool(tool, None))
    }

    fn breadth(&self) -> Option<&'static str> {
        let (name, specifier) = self.name_and_specifier();
        let is_everywhere = matches!(self.pattern.scope, Scope::WholeTool) || matches!(specifier, "//**" | "~/**");
        match &self.pattern.scope {
            _ if self.behavior != Behavior::Allow => None,
            _ if self.opens_the_shell() => Some("it allows every command"),
            Scope::Command(command) if command.allows_any_code() => Some("it allows any code to run"),
            Scope::Command(command) if !command.is_exact => match command.prefix().trim_end() {
                "rm" | "rm -r" | "rm -f" | "rm -rf" => Some("it allows any removal"),
                "curl" | "wget" => Some("it allows sending data to any host"),
                _ => None,
            },
            _ if is_everywhere && matches!(name, "Edit" | "Write") => Some("it allows edits outside the project too"),
            _ => None,
        }
    }

    /// `root` is what a single leading `/` means in it.
    fn flaw(&self, root: &Path) -> Option<String> {
        let (name, specifier) = self.name_and_specifier();
        match &self.pattern.scope {
            Scope::Command(_) if specifier.trim_end_matches(":*").contains(":* ") => {
                Some("`:*` stands for arguments only at the end; elsewhere it needs a colon in the command".into())
            }
            Scope::Command(_) if specifier.contains(r"\:") => {
                Some(r"`\:` is no escape, so the command must hold the backslash too".into())
            }
            Scope::Command(_) if specifier.starts_with('^') => {
                Some("a rule is no regex, so the command must start with ^ too; use * for any text".into())
            }
            Scope::Files(..) | Scope::ToolFiles(_)
                if specifier.starts_with("$HOME/")
                    || specifier.starts_with("${")
                    || specifier.starts_with("$CLAUDE_") =>
            {
                Some("variables do not expand in a rule; write ~/ for the home, and / for the project".into())
            }
            Scope::Files(..) | Scope::ToolFiles(_)
                if [", *", ",*", ", ."].iter().any(|list| specifier.contains(list)) && !specifier.contains('{') =>
            {
                Some("it is read as one path, comma included; write a rule for each".into())
            }
            Scope::Files(..) | Scope::ToolFiles(_) if specifier.contains('{') && specifier.contains(',') => {
                Some("braces do not expand in a rule; write a rule for each".into())
            }
            Scope::Command(command)
                if !self.is_restriction()
                    && !command.is_exact
                    && !specifier.contains(['"', '\''])
                    && [" | ", " && ", " || ", "; "].iter().any(|operator| specifier.contains(operator)) =>
            {
                Some("each part of a command is tested alone, and none holds an operator; write a rule for each".into())
            }
            Scope::Files(..) | Scope::ToolFiles(_) => {
                let top = specifier.strip_prefix('/')?.split('/').next()?;
                (SYSTEM_FOLDERS.contains(&top) && !root.join(top).exists())
                    .then(|| format!("one leading / is not the root of the disk; for that, write {name}(/{specifier})"))
            }
            Scope::WholeTool if !self.is_restriction() && tools::kind(tools::canonical_tool(name)).is_none() => {
                let meant = spelling::nearest(name, tools::names())?;
                Some(format!("no tool is named {name}; did you mean {meant}?"))
            }
            _ => None,
        }
    }
}

/// Lints the settings' rules. `root_of` gives what a single leading `/` means in one.
pub(crate) fn rules<'a>(rules: &[Arc<Rule>], root_of: impl Fn(&Rule) -> &'a Path, diagnostics: &Diagnostics) {
    let all = RuleSet::new(rules.iter().cloned(), Vec::new());
    let denials = RuleSet::new(rules.iter().filter(|rule| rule.behavior == Behavior::Deny).cloned(), Vec::new());
    let mut ranked: Vec<_> = rules.iter().collect();
    ranked.sort_by_key(|rule| std::cmp::Reverse(rule.behavior));
    let mut firsts: HashMap<_, &Rule> = HashMap::new();
    for rule in ranked {
        let warn = |code, cause: &str| diagnostics.warn(code, &rule.origin.place, format!("{:?}: {cause}", rule.text));
        rule.breadth().filter(|_| rule.warning().is_none()).inspect(|cause| warn(Code::BroadRule, cause));
        rule.flaw(root_of(rule)).inspect(|cause| warn(Code::DeadRule, cause));

        let first = *firsts.entry((&rule.text, root_of(rule))).or_insert(rule);
        let shadow = match rule.behavior {
            // Loading has reported it.
            Behavior::Allow if all.shadow_of(rule).is_some() => continue,
            Behavior::Ask => denials.shadow_of(rule),
            _ => None,
        };
        if let Some(Rule { behavior, text, origin, .. }) =
            shadow.or(Some(first).filter(|first| first.behavior > rule.behavior))
        {
            warn(Code::ShadowedRule, &format!("the {behavior} rule {text} in {origin} comes first"));
        } else if !std::ptr::eq(first, &**rule) && first.origin.place.file == rule.origin.place.file {
            warn(Code::ShadowedRule, "the same list holds it already");
        }
    }
}
