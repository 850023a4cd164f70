//! A hook's `if`.

use std::path::{Path, PathBuf};

use super::call::{Call, Subject};
use super::path::{Anchors, Reach};
use super::pattern::{self, Pattern, Purpose, Scope};
use super::shell::{Effect, FileUse, Part};

/// It errs towards running the hook.
#[derive(Clone, Debug)]
pub(crate) struct Condition {
    pattern: Pattern,
    /// Its path or its names, as an allow rule would read them.
    narrow: Option<Pattern>,
    anchors: Anchors,
}

impl Condition {
    pub fn parse(text: &str, root: &Path, anchors: &Anchors) -> Result<Self, String> {
        let pattern = Pattern::parse(text, Purpose::Condition, root, anchors)?;
        let narrow = match (&pattern.scope, pattern::split(text.trim())?.1) {
            (Scope::ToolFiles(_), Some(path)) if path != "*" => Some(format!("Read({path})")),
            (Scope::Names(_), _) => Some(text.to_owned()),
            _ => None,
        };
        let narrow = narrow.map(|text| Pattern::parse(&text, Purpose::Allow, root, anchors)).transpose()?;
        Ok(Self { pattern, narrow, anchors: anchors.clone() })
    }

    fn stays_in_project(&self, FileUse { word, directories, reach, .. }: &FileUse) -> bool {
        let Anchors { start, home, .. } = &self.anchors;
        let is_inside = |directory: &PathBuf| {
            let path = word.path(directory, home);
            self.anchors.locate(&path).real.iter().all(|real| real.starts_with(start))
        };
        !word.has_hole()
            && !word.is_glob()
            && *reach == Reach::Itself
            && directories.as_ref().is_some_and(|all| all.iter().all(is_inside))
    }

    /// Whether the rule, as an allow rule, could cover all of `call`. If not, the hook ran only to be safe, or for one
    /// part of a longer command, and its allow must not vouch for the rest.
    pub fn covers(&self, call: &Call<'_>) -> bool {
        match (&self.pattern.scope, &call.subject) {
            (_, Subject::Unreadable(_)) => false,
            (Scope::Command(pattern), Subject::Command { line, script, .. }) => {
                let is_named = |part: &Part| !part.needs_exact_rule && pattern.matches(&part.written(part.harmless));
                let is_covered = |part: &Part| {
                    part.is_indirect
                        || is_named(part)
                        || (part.effect == Effect::ReadOnly
                            && part.files.iter().all(|file| self.stays_in_project(file)))
                };
                (pattern.is_exact && pattern.matches(line))
                    || (script.obstacle().is_none()
                        && script.redirects.is_empty()
                        && script.parts.iter().all(is_covered)
                        && script.parts.iter().any(is_named))
            }
            (_, subject) => self.narrow.as_ref().is_none_or(|narrow| match (&narrow.scope, subject) {
                (Scope::Files(_, path), Subject::File { location, .. }) => {
                    location.named.iter().any(|named| path.matches(named))
                        && location.real.iter().all(|real| path.matches(real))
                }
                _ => narrow.matches(call),
            }),
        }
    }

    pub fn holds(&self, call: &Call<'_>) -> bool {
        let is_for_tool = || self.pattern.names_tool(call.tool, None);
        self.pattern.matches(call)
            || match (&self.pattern.scope, &call.subject) {
                (_, Subject::Unreadable(_)) => is_for_tool(),
                (Scope::Command(pattern), Subject::Command { line, script, .. }) => {
                    let readings = || script.parts.iter().flat_map(|part| part.readings());
                    is_for_tool()
                        && (script.unknown.is_some()
                            || (script.expands && pattern.tests_arguments())
                            || pattern.matches(line)
                            || readings().any(|reading| pattern.may_match(&reading)))
                }
                _ => false,
            }
    }
}
