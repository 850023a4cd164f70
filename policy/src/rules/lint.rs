//! Faults in rules that load, but do less or more than their author meant.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use super::pattern::Scope;
use super::{Rule, RuleFault, RuleSet, repair};
use crate::{Anchors, Behavior};

impl Rule {
    fn name_and_specifier(&self) -> (&str, &str) {
        let text = self.text.trim();
        text.strip_suffix(')').and_then(|text| text.split_once('(')).unwrap_or((text, ""))
    }

    /// Returns whether it allows every shell command.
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

    /// Loading has reported the mistakes in deny and ask rules. `root` is what a single leading `/` means in it.
    fn flaw(&self, root: &Path, anchors: &Anchors) -> Option<String> {
        let specifier = self.name_and_specifier().1;
        let has_operator = [" | ", " && ", " || ", "; "].iter().any(|operator| specifier.contains(operator));
        match &self.pattern.scope {
            _ if self.is_restriction() => None,
            Scope::Command(command) if !command.is_exact && has_operator && !specifier.contains(['"', '\'']) => {
                Some("each part of a command is tested alone, and none holds an operator; write a rule for each".into())
            }
            // "Always allow" saves whole lines, which may hold anything.
            Scope::Command(command)
                if command.is_exact && !specifier.starts_with('^') && !specifier.contains(r"\:") =>
            {
                None
            }
            _ => repair::mistake(&self.text, root, anchors).map(|(cause, _)| cause),
        }
    }
}

/// Reports each rule that does less or more than its author meant. `root_of` gives what a single leading `/` means in one.
pub fn lint_rules<'a>(
    rules: &[Arc<Rule>],
    root_of: impl Fn(&Rule) -> &'a Path,
    anchors: &Anchors,
    report: impl Fn(&Rule, RuleFault, &str),
) {
    let all = RuleSet::new(rules.iter().cloned());
    let denials = RuleSet::new(rules.iter().filter(|rule| rule.behavior == Behavior::Deny).cloned());
    let mut ranked: Vec<_> = rules.iter().collect();
    ranked.sort_by_key(|rule| std::cmp::Reverse(rule.behavior));
    let mut firsts: HashMap<_, &Rule> = HashMap::new();
    for rule in ranked {
        let warn = |code, cause: &str| report(rule, code, cause);
        rule.breadth().filter(|_| rule.warning().is_none()).inspect(|cause| warn(RuleFault::Broad, cause));
        rule.flaw(root_of(rule), anchors).inspect(|cause| warn(RuleFault::Dead, cause));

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
            warn(RuleFault::Shadowed, &format!("the {behavior} rule {text} in {origin} comes first"));
        } else if !std::ptr::eq(first, &**rule) && first.origin.place.file == rule.origin.place.file {
            warn(RuleFault::Shadowed, "the same list holds it already");
        }
    }
}
