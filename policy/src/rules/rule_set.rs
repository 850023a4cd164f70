//! Rules, indexed so that a call is tested against only the few that could match it.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;
use std::sync::{Arc, OnceLock};

use aho_corasick::{AhoCorasick, AhoCorasickKind};

use super::by_prefix::ByPrefix;
use super::pattern::Scope;
use super::rule::Rule;
use crate::Behavior;
use crate::paths::Access;

/// Below this many rules, building an index costs more than it saves.
const INDEXED_FROM: usize = 8;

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

/// Rules of any behavior, from any number of files.
#[derive(Debug, Default)]
pub struct RuleSet {
    by_tool: Sieve,
    by_parameter: Sieve,
    by_domain: Sieve,
    by_path: Sieve,
    pub(crate) allowed_commands: ByPrefix,
    /// The deny and ask rules on commands.
    pub(crate) restricted_commands: ByPrefix,
    /// The deny and ask rules that test more than a tool's name.
    restrictions: Vec<Arc<Rule>>,
}

/// Hands each `!` rule to the earlier rules of the same list and file, which it exempts paths from.
fn apply_exemptions(rules: Vec<Arc<Rule>>) -> Vec<Arc<Rule>> {
    let list_of = |rule: &Rule| {
        let (access, tool, path) = match &rule.pattern.scope {
            Scope::Files(access, path) => (access, "", path),
            Scope::ToolFiles(access, path) => (access, rule.pattern.tool.prefix(), path),
            _ => return None,
        };
        let list = (rule.origin.source, rule.origin.place.file.clone(), rule.behavior, *access == Access::Read);
        Some(((list, tool.to_owned()), path.is_exemption.then(|| path.clone())))
    };
    let mut lists: HashMap<_, Vec<_>> = HashMap::new();
    for (list, exemption) in rules.iter().filter_map(|rule| list_of(rule)) {
        exemption.into_iter().for_each(|own| lists.entry(list.clone()).or_default().push(own));
    }
    if lists.is_empty() {
        return rules;
    }
    let mut lists: HashMap<_, _> = lists.into_iter().map(|(list, all)| (list, (Arc::from(all), 0))).collect();
    let with_exemptions = |mut rule: Arc<Rule>| {
        match list_of(&rule).and_then(|(list, exemption)| Some((lists.get_mut(&list)?, exemption))) {
            Some(((_, passed), Some(_))) => {
                *passed += 1;
                return None;
            }
            Some((later, None)) => Arc::make_mut(&mut rule).exemptions = Some(later.clone()),
            None => {}
        }
        Some(rule)
    };
    rules.into_iter().filter_map(with_exemptions).collect()
}

impl RuleSet {
    /// The order of `rules` matters only to those that start with `!`.
    pub fn new(rules: impl IntoIterator<Item = Arc<Rule>>) -> Self {
        let rules = apply_exemptions(rules.into_iter().flat_map(Rule::with_meant).collect());
        let (mut set, mut commands) = (Self::default(), [Vec::new(), Vec::new()]);
        for rule in &rules {
            let pattern = &rule.pattern;
            match &pattern.scope {
                Scope::Command(command) => commands[usize::from(rule.is_restriction())].push((command.start(), rule)),
                Scope::Files(_, path) | Scope::ToolFiles(_, path) => set.by_path.add(rule, &path.needle),
                Scope::Domain(domain) => set.by_domain.add(rule, &domain.needle),
                Scope::WholeTool | Scope::Names(_) | Scope::Nothing => set.by_tool.add(rule, pattern.tool_needle()),
            }
            if let Some((field, _)) = &pattern.parameter {
                set.by_parameter.add(rule, &format!("\"{field}\""));
            }
            if rule.is_restriction() && (pattern.parameter.is_some() || !matches!(pattern.scope, Scope::WholeTool)) {
                set.restrictions.push(rule.clone());
            }
        }
        [set.allowed_commands, set.restricted_commands] = commands.map(ByPrefix::new);
        set
    }

    pub(crate) fn for_tool(&self, tool: &str) -> impl Iterator<Item = &Rule> + use<'_> {
        self.by_tool.candidates(tool)
    }

    /// Returns the rules that can be read as a test of this input field.
    pub(crate) fn for_field(&self, field: &str) -> impl Iterator<Item = &Rule> + use<'_> {
        (!self.by_parameter.rules.is_empty())
            .then(|| self.by_parameter.candidates(&format!("\"{field}\"")))
            .into_iter()
            .flatten()
    }

    pub(crate) fn for_host(&self, host: &str) -> impl Iterator<Item = &Rule> + use<'_> {
        self.by_domain.candidates(host)
    }

    pub(crate) fn for_path(&self, path: &Path) -> impl Iterator<Item = &Rule> + use<'_> {
        self.by_path.candidates(&path.to_string_lossy())
    }

    /// Returns every deny and ask rule that tests more than a tool's name.
    pub(crate) fn restrictions(&self) -> impl Iterator<Item = &Rule> {
        self.restrictions.iter().map(|rule| &**rule)
    }

    /// Returns whether a deny or ask rule names `tool`, which takes no command, path or host.
    pub(crate) fn restricts(&self, tool: &str) -> bool {
        self.for_tool(tool).any(|rule| rule.is_restriction() && rule.pattern.names_tool(tool, None))
    }

    fn whole_restrictions<'a>(&'a self, tool: &str) -> impl Iterator<Item = &'a Rule> {
        self.for_tool(tool).filter(|rule| rule.is_restriction() && rule.fault.is_none() && rule.covers_tool(tool, None))
    }

    pub(crate) fn denies_whole(&self, tool: &str) -> bool {
        self.whole_restrictions(tool).any(|rule| rule.behavior == Behavior::Deny)
    }

    /// Returns a deny or ask rule that matches whatever the allow rule `allow` does.
    pub fn shadow_of(&self, allow: &Rule) -> Option<&Rule> {
        let tool = allow.text.split('(').next().unwrap_or_default();
        if matches!(allow.pattern.scope, Scope::Files(..) | Scope::Nothing) {
            return None;
        }
        self.whole_restrictions(tool).next().or_else(|| {
            let Scope::Command(own) = &allow.pattern.scope else { return None };
            // No rule holds this character, so only a wildcard matches it.
            let sample = if own.is_exact { own.prefix().to_owned() } else { format!("{}\u{1}", own.prefix()) };
            let covers = |rule: &&Rule| {
                rule.fault.is_none() && matches!(&rule.pattern.scope, Scope::Command(other) if other.shell == own.shell && other.matches(&sample))
            };
            self.restricted_commands.candidates(&sample).find(covers)
        })
    }
}
