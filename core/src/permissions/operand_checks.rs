//! The paths that a shell command's operands and redirects may mean, and the checks on them.

use std::path::{Path, PathBuf};

use glob::{MatchOptions, Pattern};

use super::assess::{Assessor, abridge, note};
use super::path::{Access, Location, Reach};
use super::safety;
use super::shell::{FileUse, HOLE, Part, Word};
use crate::platform::{SYSTEM, System};
use crate::{files, limits};

/// A file use, and every path that it may mean. `None` if they cannot be told.
pub(super) type Resolved<'a> = (&'a FileUse, Option<Vec<Location>>);

impl Assessor<'_> {
    pub fn restrict_file<'f>(&mut self, file: &'f FileUse) -> Resolved<'f> {
        let (gate, raw) = (self.gate, &file.word.raw);
        if let Some(gap) = gate.gaps().find(|gap| gap.covers_files()) {
            note(&mut self.found.doubted, || gap.reason.clone());
        }
        let locations = if self.is_uncertain(file) { None } else { self.locations(file) };
        match &locations {
            Some(all) => all.iter().for_each(|location| self.restrict_location(location, file)),
            None => self.restrict_unknown(file),
        }
        if gate.blocks_outside_reads
            && !locations.as_ref().is_some_and(|all| all.iter().all(|location| gate.is_inside(location)))
        {
            note(&mut self.found.demanded, || format!("{raw} may be outside the working directories"));
        }
        if file.is_removal {
            let is_critical = locations
                .as_ref()
                .map_or_else(|| safety::may_be_critical(&file.word), |all| self.is_critical(file, all));
            let reason = || format!("removing {} could destroy a whole project, home or system", abridge(raw));
            if self.call.tool == "PowerShell" && ((is_critical && locations.is_some()) || safety::is_windows_sweep(raw))
            {
                note(&mut self.found.denied, reason);
            } else if is_critical {
                note(&mut self.found.critical, reason);
            }
        }
        (file, locations)
    }

    fn restrict_location(&mut self, location: &Location, file: &FileUse) {
        self.restrict_path(location, file.access);
        if file.access == Access::Write && file.reach != Reach::Itself {
            let mut rules = self.gate.restrictions();
            if let Some(rule) = rules.find(|rule| {
                rule.path(Access::Write).is_some_and(|pattern| location.forms().any(|form| pattern.lies_within(form)))
            }) {
                self.doubt(rule, "a folder that it changes whole");
            }
            if location.forms().any(|form| safety::is_protected(&form.join("git"), &[])) {
                note(&mut self.found.protected, || format!("{} holds a protected path", location.name()));
            }
        }
    }

    fn restrict_unknown(&mut self, file: &FileUse) {
        if let Some(rule) = self.gate.restrictions().find(|rule| rule.path(file.access).is_some()) {
            self.doubt(rule, "a path that is known only at run time");
        }
        self.found.changes_files |= file.access == Access::Write;
        let written = file.word.raw.replace(['$', '\'', '"', '\\'], "").replace(['{', '}', ','], "/");
        if file.access == Access::Write && safety::is_protected(Path::new(written.trim_end_matches('/')), &[]) {
            note(&mut self.found.protected, || format!("{} may be a protected path", abridge(&file.word.raw)));
        }
    }

    /// For when outside reads are blocked: any program's argument that looks like a path is taken for one.
    pub fn restrict_outside_words(&mut self, part: &Part) {
        for (_, word) in part.words.iter().enumerate().filter(|(index, _)| !part.programs.contains(index)) {
            let path = &*SYSTEM.to_posix(word.text.rsplit('=').next().unwrap_or_default());
            let is_path = (path.starts_with(['/', '~']) || path.contains("../"))
                && path != "/dev/null"
                && path.len() <= limits::PATH_BYTES;
            let anchors = self.gate.anchors;
            if is_path
                && !self.gate.is_inside(&anchors.locate(&anchors.absolute(&SYSTEM.to_native(path), self.call.cwd)))
            {
                note(&mut self.found.demanded, || format!("{} is outside the working directories", word.raw));
            }
        }
    }

    fn locations(&self, file: &FileUse) -> Option<Vec<Location>> {
        let mut paths = self.paths(&file.word, file)?;
        if !file.sources.is_empty() {
            let sources: Vec<_> = file.sources.iter().map(|source| self.paths(source, file)).collect::<Option<_>>()?;
            let names: Vec<_> = sources.iter().flatten().map(|source| source.file_name().unwrap_or_default()).collect();
            self.spend(paths.len() * names.len())?;
            // What does not exist yet may be a folder by the time the command runs.
            let landings = |path: &PathBuf| {
                let inside = names.iter().filter(|_| !path.is_file()).map(|name| path.join(name));
                inside.chain((!path.is_dir()).then(|| path.clone())).collect::<Vec<_>>()
            };
            paths = paths.iter().flat_map(landings).collect();
        }
        Some(paths.iter().map(|path| self.gate.anchors.locate(path)).collect())
    }

    /// The word itself and what it matches as a glob, from each directory that the shell may be in.
    fn paths(&self, word: &Word, file: &FileUse) -> Option<Vec<PathBuf>> {
        let (home, root) = (&self.gate.anchors.home, [PathBuf::from("/")]);
        let directories =
            if word.in_home || word.text.starts_with('/') { &root } else { file.directories.as_deref()? };
        if word.has_hole() || word.text.len() > limits::PATH_BYTES {
            return None;
        }
        self.spend(directories.len())?;
        let mut paths: Vec<_> = directories.iter().map(|directory| word.path(directory, home)).collect();
        // Looking at a share would contact its machine.
        if SYSTEM == System::Windows && paths.iter().any(|path| files::is_uncertain(path)) {
            return None;
        }
        for directory in directories.iter().filter(|_| word.is_glob()) {
            paths.extend(self.expand(word, if word.in_home { home } else { directory })?);
        }
        Some(paths)
    }

    /// The paths that a glob matches, or `None` if they cannot all be looked at.
    fn expand(&self, word: &Word, directory: &Path) -> Option<Vec<PathBuf>> {
        let options = MatchOptions { require_literal_leading_dot: true, ..MatchOptions::new() };
        let mut paths = vec![directory.to_owned()];
        for (segment, pattern) in word.segments().into_iter().skip(usize::from(word.in_home)) {
            let Some(pattern) = pattern else {
                paths.iter_mut().for_each(|path| path.push(segment));
                continue;
            };
            let pattern = Pattern::new(&pattern).ok()?;
            let mut matches = Vec::new();
            for folder in &paths {
                let entries =
                    files::list(folder).map_or_else(|error| files::is_out_of_reach(&error).then(Vec::new), Some)?;
                self.spend(entries.len() + 1)?;
                matches.extend(
                    entries.into_iter().filter(|entry| pattern.matches_with(&files::file_name(entry), options)),
                );
                // Before bash 5.2, `.*` matches the parent too.
                matches.extend(pattern.matches_with("..", options).then(|| folder.join("..")));
            }
            paths = matches;
        }
        Some(paths)
    }

    fn is_critical(&self, file: &FileUse, locations: &[Location]) -> bool {
        let anchors = self.gate.anchors;
        let precious = [&*anchors.start, &anchors.home, self.call.cwd];
        let added = || self.gate.directories.iter().filter(|directory| **directory != anchors.start);
        let name = file.word.outline().rsplit('/').next().unwrap_or_default().to_owned();
        let takes_everything = name.trim_matches([HOLE, '.']).is_empty();
        let is_emptied = |folder: &Path| {
            folder != anchors.start
                && (added().any(|directory| directory.starts_with(folder))
                    || (takes_everything && safety::is_critical(folder, precious)))
        };
        locations.iter().flat_map(Location::forms).any(|path| safety::is_critical(path, precious))
            || (name.contains(HOLE) && locations[0].forms().filter_map(Path::parent).any(is_emptied))
    }

    /// `may_write` says whether a write inside the working directories is approved already.
    pub fn approve_file(&mut self, (file, locations): &Resolved<'_>, may_write: bool) -> bool {
        let gate = self.gate;
        let tool = if file.access == Access::Read { "Read" } else { "Edit" };
        let is_tool_restricted = gate
            .rules
            .iter()
            .flat_map(|set| set.for_tool(tool))
            .any(|rule| rule.is_restriction() && rule.covers_tool(tool, None));
        let is_free = |location: &Location| (file.access == Access::Read || may_write) && gate.is_inside(location);
        let objection = match locations {
            None => "a path that is known only at run time",
            Some(_) if is_tool_restricted => "a file, and a rule restricts the tool for that",
            Some(all) => {
                match all.iter().find(|location| !is_free(location) && !self.allow_path(location, file.access)) {
                    None => return true,
                    Some(location) if gate.is_inside(location) => "a file that no rule lets it change",
                    Some(_) => "a path outside the working directories",
                }
            }
        };
        note(&mut self.found.unapproved, || format!("the command uses {objection}: {}", abridge(&file.word.raw)));
        false
    }
}
