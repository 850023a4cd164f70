//! Rules, indexed so that a call is tested against only the few that could match it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::{Arc, OnceLock};

use aho_corasick::{AhoCorasick, AhoCorasickKind};

use super::by_prefix::ByPrefix;
use super::pattern::Scope;
use super::rule::Rule;
use super::tools;
use crate::wire::Behavior;

/// Below this many rules, building an index costs more than it saves.
const INDEXED_FROM: usize = 8;

/// A deny or ask rule, or a whole file, that could not be read. What it might have stopped must not be allowed.
#[derive(Clone, Debug)]
pub(crate) struct Gap {
    /// `None` stands for every tool.
    tool: Option<String>,
    pub reason: String,
}

impl Gap {
    pub fn everywhere(reason: String) -> Self {
        Self { tool: None, reason }
    }

    /// For the tool that a broken rule starts with.
    pub fn of_rule(text: &str, reason: String) -> Self {
        let mut names =
            text.trim().split(|c: char| !c.is_alphanumeric() && c != '_' && c != '-').map(tools::canonical_tool);
        let name = names.next().unwrap_or_default();
        let names_another =
            names.any(|other| other != name && (tools::kind(other).is_some() || other.starts_with("mcp__")));
        // An open bracket may have swallowed the next rules of a list.
        let mut later = text.split(|c: char| c == ',' || c.is_whitespace()).skip(1);
        let has_next =
            text.contains(',') || later.any(|word| word.starts_with(char::is_uppercase) || word.contains('_'));
        let is_closed = text.contains(')') && text.matches('(').count() <= text.matches(')').count();
        let is_alone = !names_another && (is_closed || !has_next);
        Self {
            tool: (is_alone && (tools::kind(name).is_some() || name.contains('_'))).then(|| name.to_owned()),
            reason,
        }
    }

    pub(super) fn covers(&self, tool: &str) -> bool {
        use tools::Kind::{File, Search, Shell};
        self.tool.as_deref().is_none_or(|own| match (tools::kind(own), tools::kind(tool)) {
            (Some(File(access, _)), Some(File(other, _))) => access == other || own == "Read",
            (Some(File(..)), Some(Search)) => own == "Read",
            (Some(Shell(shell)), Some(Shell(other))) => shell == other,
            _ => tool.starts_with(own),
        })
    }

    /// Whether it might have been about the files that a shell command names.
    pub(super) fn covers_files(&self) -> bool {
        self.tool.as_deref().and_then(tools::path_field).is_some()
    }
}

/// Finds the rules whose needle occurs in a text, whatever the case.
#[derive(Debug, Default)]
struct Sieve {
    rules: Vec<Arc<Rule>>,
    needles: Vec<String>,
    index: OnceLock<Option<Index>>,
}

#[derive(Debug)]
struct Index {
    searcher: AhoCorasick,
    /// The rules of each of its needles.
    by_needle: Vec<Vec<usize>>,
    always: Vec<usize>,
}

impl Sieve {
    fn add(&mut self, rule: &Arc<Rule>, needle: &str) {
        // The searcher folds only ASCII.
        let needle = needle.split(|c: char| !c.is_ascii()).max_by_key(|run| run.len()).unwrap_or_default();
        self.needles.push(needle.to_owned());
        self.rules.push(rule.clone());
    }

    fn build_index(&self) -> Option<Index> {
        let mut groups: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
        self.needles.iter().enumerate().for_each(|(at, needle)| groups.entry(needle).or_default().push(at));
        let always = groups.remove("").unwrap_or_default();
        let mut builder = AhoCorasick::builder();
        builder.ascii_case_insensitive(true).prefilter(false).kind(Some(AhoCorasickKind::ContiguousNFA));
        let searcher = builder.build(groups.keys()).ok()?;
        Some(Index { searcher, by_needle: groups.into_values().collect(), always })
    }

    /// In the order in which they were written.
    fn candidates(&self, text: &str) -> impl Iterator<Item = &Rule> + use<'_> {
        // Some other letters fold to ASCII ones, as the Kelvin sign does.
        let is_worthwhile = self.rules.len() >= INDEXED_FROM && text.is_ascii();
        let (all, found) = match is_worthwhile.then(|| self.index.get_or_init(|| self.build_index())) {
            Some(Some(Index { searcher, by_needle, always })) => {
                let mut hits = BTreeSet::new();
                hits.extend(searcher.find_overlapping_iter(text).map(|hit| hit.pattern()));
                let mut found: Vec<_> =
                    hits.into_iter().flat_map(|hit| &by_needle[hit]).chain(always).copied().collect();
                found.sort_unstable();
                (0..0, found)
            }
            _ => (0..self.rules.len(), Vec::new()),
        };
        all.chain(found).map(|at| &*self.rules[at])
    }
}

#[derive(Debug, Default)]
pub(crate) struct RuleSet {
    by_tool: Sieve,
    by_parameter: Sieve,
    by_domain: Sieve,
    by_path: Sieve,
    allowed_commands: ByPrefix,
    restricted_commands: ByPrefix,
    /// The deny and ask rules on commands and paths.
    restrictions: Vec<Arc<Rule>>,
    pub gaps: Vec<Gap>,
}

impl RuleSet {
    pub fn new(rules: impl IntoIterator<Item = Arc<Rule>>, gaps: Vec<Gap>) -> Self {
        let (mut set, rules) = (Self { gaps, ..Self::default() }, Vec::from_iter(rules));
        let mut commands = [Vec::new(), Vec::new()];
        for rule in &rules {
            let pattern = &rule.pattern;
            match &pattern.scope {
                Scope::Command(command) => commands[usize::from(rule.is_restriction())].push((command.start(), rule)),
                Scope::Files(_, path) => set.by_path.add(rule, &path.needle),
                Scope::Domain(domain) => set.by_domain.add(rule, &domain.needle),
                _ => {
                    set.by_tool.add(rule, pattern.tool_needle());
                    continue;
                }
            }
            if let Some((field, _)) = &pattern.parameter {
                set.by_parameter.add(rule, &format!("\"{field}\""));
            }
            if rule.is_restriction() && !matches!(pattern.scope, Scope::Domain(_)) {
                set.restrictions.push(rule.clone());
            }
        }
        [set.allowed_commands, set.restricted_commands] = commands.map(ByPrefix::new);
        set
    }

    pub(super) fn for_tool(&self, tool: &str) -> impl Iterator<Item = &Rule> + use<'_> {
        self.by_tool.candidates(tool)
    }

    /// Command, path and domain rules that can also be read as a test of this input field.
    pub(super) fn for_field(&self, field: &str) -> impl Iterator<Item = &Rule> + use<'_> {
        (!self.by_parameter.rules.is_empty())
            .then(|| self.by_parameter.candidates(&format!("\"{field}\"")))
            .into_iter()
            .flatten()
    }

    pub(super) fn for_host(&self, host: &str) -> impl Iterator<Item = &Rule> + use<'_> {
        self.by_domain.candidates(host)
    }

    pub(super) fn allowed_commands(&self) -> &ByPrefix {
        &self.allowed_commands
    }

    /// The deny and ask rules on commands.
    pub(super) fn restricted_commands(&self) -> &ByPrefix {
        &self.restricted_commands
    }

    pub(super) fn for_path(&self, path: &Path) -> impl Iterator<Item = &Rule> + use<'_> {
        self.by_path.candidates(&path.to_string_lossy())
    }

    /// Every deny and ask rule on commands and paths.
    pub(super) fn restrictions(&self) -> impl Iterator<Item = &Rule> {
        self.restrictions.iter().map(|rule| &**rule)
    }

    /// Whether a deny or ask rule on neither commands nor paths names `tool`, or one that was lost did.
    pub fn restricts(&self, tool: &str) -> bool {
        let on_domains = self.by_domain.rules.iter().take_while(|_| tools::kind(tool) == Some(tools::Kind::Fetch));
        let mut rules = self.for_tool(tool).chain(on_domains.map(|rule| &**rule));
        rules.any(|rule| rule.is_restriction() && rule.pattern.names_tool(tool, None))
            || self.gaps.iter().any(|gap| gap.tool.as_deref() == Some(tool))
    }

    /// Whether every call of `tool` is denied, so that the model need not see it.
    pub fn hides(&self, tool: &str) -> bool {
        self.for_tool(tool).any(|rule| rule.behavior == Behavior::Deny && rule.covers_tool(tool, None))
    }

    /// A deny or ask rule that matches whatever the allow rule `allow` does.
    pub fn shadow_of(&self, allow: &Rule) -> Option<&Rule> {
        let tool = allow.text.split('(').next().unwrap_or_default();
        if matches!(allow.pattern.scope, Scope::Files(..) | Scope::Nothing) {
            return None;
        }
        self.for_tool(tool).find(|rule| rule.is_restriction() && rule.covers_tool(tool, None)).or_else(|| {
            let Scope::Command(own) = &allow.pattern.scope else { return None };
            // No rule holds this character, so only a wildcard matches it.
            let sample = if own.is_exact { own.prefix().to_owned() } else { format!("{}\u{1}", own.prefix()) };
            let covers = |rule: &&Rule| rule.command(own.shell).is_some_and(|pattern| pattern.matches(&sample));
            self.restricted_commands.candidates(&sample).find(covers)
        })
    }
}
