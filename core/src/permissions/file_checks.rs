//! The checks on one path, whether a file tool or a shell command names it.

use std::path::{Path, PathBuf};

use super::assess::{Assessor, Gate, note};
use super::folder_scan::Scan;
use super::path::{Access, Location, Reach};
use super::rule::Rule;
use super::safety;
use crate::platform::{SYSTEM, System};
use crate::wire::Behavior;

impl<'a> Gate<'a> {
    /// The deny and ask rules that match, less those that a later `!` rule of the same file exempts.
    pub(super) fn restrictions_on(&self, path: &Path, access: Access) -> Vec<&'a Rule> {
        let mut matched: Vec<&Rule> = Vec::new();
        for rule in self.rules.iter().flat_map(|set| set.for_path(path)).filter(|rule| rule.is_restriction()) {
            match rule.path(access).filter(|pattern| pattern.matches(path)) {
                Some(pattern) if pattern.is_exemption => matched.retain(|earlier| {
                    let key = |rule: &'a Rule| {
                        (rule.origin.source, &rule.origin.place.file, rule.behavior, rule.path(Access::Read).is_some())
                    };
                    key(earlier) != key(rule) || !earlier.path(access).is_some_and(|own| pattern.exempts(path, own))
                }),
                Some(_) => matched.push(rule),
                None => {}
            }
        }
        matched
    }

    fn allowance_for(&self, path: &Path, access: Access) -> Option<&'a Rule> {
        let mut rules = self.rules.iter().flat_map(|set| set.for_path(path));
        rules.find(|rule| {
            rule.behavior == Behavior::Allow && rule.path(access).is_some_and(|pattern| pattern.matches(path))
        })
    }
}

impl Assessor<'_> {
    /// Applies the deny and ask rules and the protected paths. Either form of a link is enough.
    pub fn restrict_path(&mut self, location: &Location, access: Access) {
        if location.real.iter().any(|real| real.as_os_str() == crate::files::UNRESOLVED) {
            note(&mut self.found.doubted, || match SYSTEM {
                System::Linux => "the path is too long to tell where it leads".into(),
                _ => format!("it is not certain where {} leads on this system", location.name()),
            });
        }
        for form in location.forms() {
            for rule in self.gate.restrictions_on(form, access) {
                self.apply(rule, Some(&form.to_string_lossy()));
            }
            if access == Access::Write && safety::is_protected(form, self.gate.configuration) {
                note(&mut self.found.protected, || format!("{} is a protected path", form.display()));
            }
        }
        self.found.changes_files |= access == Access::Write;
    }

    /// Whether an allow rule covers the path both as it is named and where it leads.
    pub fn allow_path(&mut self, location: &Location, access: Access) -> bool {
        let rule = location.named.iter().find_map(|named| self.gate.allowance_for(named, access));
        let rule = rule.filter(|_| location.real.iter().all(|real| self.gate.allowance_for(real, access).is_some()));
        rule.inspect(|rule| self.apply(rule, Some(&location.name()))).is_some()
    }

    pub fn assess_file(&mut self, access: Access, location: &Location, reach: &Reach, is_tool_allowed: bool) {
        let gate = self.gate;
        self.found.is_read_only = access == Access::Read;
        self.restrict_path(location, access);
        let is_inside = gate.is_inside(location);
        let is_settings = |path: &Path| {
            let folded = SYSTEM.ignores_case().then(|| crate::files::fold(path));
            let named = folded.as_deref().unwrap_or(path);
            let is_named_so = named.parent().is_some_and(|folder| folder.ends_with(".claude"))
                && crate::files::file_name(named).starts_with("settings");
            is_named_so || gate.configuration.iter().any(|file| file == path)
        };
        if gate.blocks_outside(access) && (!is_inside || (access == Access::Write && location.forms().any(is_settings)))
        {
            note(&mut self.found.denied, || format!("The settings keep {} from {}.", self.call.tool, location.name()));
        }
        // Claude Code takes such files out of the results, which only the host could do here.
        let scan = self.scan(location, reach, access, false);
        if let Scan::Guarded(path) = &scan {
            note(&mut self.found.demanded, || format!("the search takes in {}, which a rule guards", path.display()));
        }
        if self.found.denied.is_some() || is_tool_allowed || self.allow_path(location, access) {
            return;
        }
        let is_readable =
            |real: &PathBuf| access == Access::Read && gate.readable.iter().any(|own| real.starts_with(own));
        let objection = match access {
            _ if !is_inside && !location.real.iter().all(is_readable) => "is outside the working directories",
            Access::Write if !gate.accepts_edits() => "would be changed, and no rule allows that",
            Access::Read if scan == Scan::Unfinished => {
                "is too large, or cannot be read, to check for files that a rule guards"
            }
            _ => return,
        };
        note(&mut self.found.unapproved, || format!("{} {objection}", location.name()));
        self.found.suggestions.for_file(location, access, is_inside, gate.mode);
    }
}
