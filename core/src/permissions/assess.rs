//! What the rules, the working directories and the safety checks say about a call, before any hook's advice.

use std::cell::Cell;
use std::path::PathBuf;

use super::call::{Call, Subject};
use super::path::{Access, Anchors, Location};
use super::pattern::Scope;
use super::rule::Rule;
use super::rule_set::{Gap, RuleSet};
use super::suggest::Suggestions;
use super::tools::Kind;
use crate::wire::{Behavior, Mode, TraceEntry, TraceKind};

/// Everything that a call is judged by.
pub(crate) struct Gate<'a> {
    pub rules: &'a [&'a RuleSet],
    pub mode: Mode,
    pub anchors: &'a Anchors,
    /// The working directories, as real paths.
    pub directories: &'a [PathBuf],
    /// Other files and folders that a file tool may read, as real paths.
    pub readable: &'a [PathBuf],
    /// Folders within the working directories that count as outside.
    pub excluded: &'a [PathBuf],
    /// Folders that configuration is loaded from, besides those known by name.
    pub configuration: &'a [PathBuf],
    pub blocks_outside_reads: bool,
    pub blocks_outside_writes: bool,
    /// A managed domain allow beats a managed bare `WebFetch` ask.
    pub managed_domains_skip_ask: bool,
}

/// Each field holds the first reason of its kind.
#[derive(Default)]
pub(crate) struct Assessment {
    pub(super) denied: Option<String>,
    /// A restriction might apply, and we cannot tell.
    pub(super) doubted: Option<String>,
    /// An ask rule applies, or the tool needs a person.
    pub(super) demanded: Option<String>,
    /// The tool puts a question, which a hook can answer by rewriting the input.
    pub(super) is_question: bool,
    pub(super) critical: Option<String>,
    pub(super) protected: Option<String>,
    /// No rule, mode or table allows it.
    pub(super) unapproved: Option<String>,
    pub(super) changes_files: bool,
    pub(super) is_read_only: bool,
    pub(super) suggestions: Suggestions,
    pub trace: Vec<TraceEntry>,
}

pub(super) fn note(slot: &mut Option<String>, reason: impl FnOnce() -> String) {
    slot.get_or_insert_with(reason);
}

/// An assessment in the making. The `_checks` modules and `folder_scan` hold the rest of its methods.
pub(super) struct Assessor<'a> {
    pub gate: &'a Gate<'a>,
    pub call: &'a Call<'a>,
    pub found: Assessment,
    /// How many more files may be looked at.
    pub entries_left: Cell<usize>,
}

impl<'a> Gate<'a> {
    pub fn assess(&self, call: &Call<'_>) -> Assessment {
        let mut assessor = Assessor {
            gate: self,
            call,
            found: Assessment::default(),
            entries_left: Cell::new(crate::limits::SCANNED_FILES),
        };
        assessor.assess();
        assessor.found
    }

    pub(super) fn restrictions(&self) -> impl Iterator<Item = &'a Rule> + use<'a> {
        self.rules.iter().flat_map(|set| set.restrictions())
    }

    pub(super) fn gaps(&self) -> impl Iterator<Item = &'a Gap> + use<'a> {
        self.rules.iter().flat_map(|set| &set.gaps)
    }

    pub(super) fn is_inside(&self, location: &Location) -> bool {
        location.real.iter().all(|real| {
            self.directories.iter().any(|folder| real.starts_with(folder))
                && !self.excluded.iter().any(|folder| crate::files::may_lie_in(real, folder))
        })
    }

    pub(super) fn accepts_edits(&self) -> bool {
        matches!(self.mode, Mode::AcceptEdits | Mode::Auto)
    }

    pub(super) fn blocks_outside(&self, access: Access) -> bool {
        if access == Access::Read { self.blocks_outside_reads } else { self.blocks_outside_writes }
    }
}

impl<'a> Assessor<'a> {
    fn assess(&mut self) {
        let call = self.call;
        if let Some(gap) = self.gate.gaps().find(|gap| gap.covers(call.tool)) {
            note(&mut self.found.doubted, || gap.reason.clone());
        }
        if call.known.needs_person {
            note(&mut self.found.demanded, || format!("{} is marked by its server as needing a person", call.tool));
        }
        self.found.is_question = call.kind == Some(Kind::Question);
        let is_allowed = self.apply_tool_rules();
        let needs_approval = match &call.subject {
            Subject::Command { shell, line, script } => return self.assess_command(*shell, line, script, is_allowed),
            Subject::File { access, location, reach } => return self.assess_file(*access, location, reach, is_allowed),
            Subject::Unreadable(field) => {
                return note(&mut self.found.doubted, || {
                    let fault = if call.input.contains_key(*field) {
                        "cannot be checked"
                    } else {
                        "is missing; see the option `tools`"
                    };
                    format!("the {field} of this {} call {fault}", call.tool)
                });
            }
            Subject::Name(_) => call.known.skill.as_ref().is_some_and(|(_, has_powers)| *has_powers),
            Subject::Host(_) | Subject::Nothing => call.kind != Some(Kind::Safe) && !call.known.is_safe,
        };
        self.found.is_read_only =
            !needs_approval || matches!(call.tool, "WebFetch" | "WebSearch") || self.found.is_question;
        if needs_approval && !is_allowed {
            let is_undeclared = call.kind.is_none() && !call.tool.starts_with("mcp__");
            let advice = if is_undeclared { ", and the host's option `tools` does not say what it is" } else { "" };
            note(&mut self.found.unapproved, || format!("no rule allows {}{advice}", call.tool));
            self.found.suggestions.for_tool(call);
        }
    }

    /// Applies the rules that are not about commands or files, and gives whether one allows the call.
    fn apply_tool_rules(&mut self) -> bool {
        let (gate, call) = (self.gate, self.call);
        let by_name = gate.rules.iter().flat_map(|set| set.for_tool(call.tool));
        let host = if let Subject::Host(host) = &call.subject { Some(host) } else { None };
        let by_host = host.into_iter().flat_map(|host| gate.rules.iter().flat_map(|set| set.for_host(host)));
        let by_field = call.input.keys().flat_map(|field| gate.rules.iter().flat_map(|set| set.for_field(field)));
        let applies =
            |rule: &&Rule| rule.pattern.matches(call) || rule.covers_tool(call.tool, call.known.server.as_deref());
        let rules: Vec<_> = by_name.chain(by_host).chain(by_field).filter(applies).collect();

        let is_managed =
            |rule: &Rule, behavior| rule.origin.source == crate::Source::Managed && rule.behavior == behavior;
        let skips_bare_ask = gate.managed_domains_skip_ask
            && rules
                .iter()
                .any(|rule| is_managed(rule, Behavior::Allow) && matches!(rule.pattern.scope, Scope::Domain(_)));
        let is_suspended = gate.mode == Mode::Auto && matches!(call.kind, Some(Kind::Shell(_) | Kind::Agent));
        let mut is_allowed = false;
        for rule in rules {
            let is_skipped = match rule.behavior {
                Behavior::Allow => is_suspended || is_allowed,
                _ => skips_bare_ask && is_managed(rule, Behavior::Ask) && rule.text == "WebFetch",
            };
            if !is_skipped {
                is_allowed |= rule.behavior == Behavior::Allow;
                self.apply(rule, None);
            }
        }
        is_allowed
    }

    /// Records that `rule` matched `part` of the call.
    pub fn apply(&mut self, rule: &Rule, part: Option<&str>) {
        self.record(rule, part);
        let call = self.call;
        match rule.behavior {
            Behavior::Allow => {}
            Behavior::Deny => note(&mut self.found.denied, || {
                let object = match &call.subject {
                    Subject::Command { line, .. } => format!(" with command {}", abridge(line)),
                    _ => part.map(|path| format!(" on {path}")).unwrap_or_default(),
                };
                format!("Permission to use {}{object} has been denied. The rule is {}.", call.tool, rule.text)
            }),
            _ => note(&mut self.found.demanded, || format!("the rule {} in {} asks first", rule.text, rule.origin)),
        }
    }

    /// Records that `rule` might match, because of `cause`.
    pub fn doubt(&mut self, rule: &Rule, cause: &str) {
        if self.found.doubted.is_none() {
            self.record(rule, None);
            let (behavior, text, origin) = (rule.behavior, &rule.text, &rule.origin);
            self.found.doubted =
                Some(format!("the command has {cause}, so the {behavior} rule {text} in {origin} may apply"));
        }
    }

    fn record(&mut self, rule: &Rule, part: Option<&str>) {
        let entry = TraceEntry::new(TraceKind::Rule, &rule.text, Some(rule.behavior), &rule.origin);
        let entry = TraceEntry { part: part.map(abridge), ..entry };
        if !self.found.trace.iter().rev().take(8).any(|earlier| *earlier == entry) {
            self.found.trace.push(entry);
        }
    }
}

/// Commands can be whole files, which a reason should not repeat.
pub(super) fn abridge(text: &str) -> String {
    const SHOWN: usize = 500;
    if text.len() <= SHOWN { text.to_owned() } else { format!("{}…", &text[..text.floor_char_boundary(SHOWN)]) }
}
