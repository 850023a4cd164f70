//! A hook's `if`.

use std::path::Path;

use super::call::{Call, Subject};
use super::path::{Anchors, PathPattern, Reading};
use super::pattern::{self, Pattern, Purpose, Scope};
use super::shell::{Effect, Part};

/// It errs towards running the hook.
#[derive(Clone, Debug)]
pub(crate) struct Condition {
    pattern: Pattern,
    /// Its path as an allow rule would read it.
    narrow: Option<PathPattern>,
}

impl Condition {
    pub fn parse(text: &str, root: &Path, anchors: &Anchors) -> Result<Self, String> {
        let pattern = Pattern::parse(text, Purpose::Condition, root, anchors)?;
        let path = pattern::split(text.trim())?.1.filter(|_| matches!(pattern.scope, Scope::ToolFiles(_)));
        let narrow = path.map(|path| if path == "*" { "//**" } else { path });
        let narrow =
            narrow.map(|path| PathPattern::new(path, Reading { is_wide: false, floats: false }, root, anchors));
        Ok(Self { pattern, narrow: narrow.transpose()? })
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
                        || (part.effect == Effect::ReadOnly && part.files.iter().all(|file| file.word.text == "."))
                };
                (pattern.is_exact && pattern.matches(line))
                    || (script.obstacle().is_none()
                        && script.redirects.is_empty()
                        && script.parts.iter().all(is_covered)
                        && script.parts.iter().any(is_named))
            }
            (_, Subject::File { location, .. }) => self.narrow.as_ref().is_none_or(|path| {
                location.named.iter().any(|named| path.matches(named))
                    && location.real.iter().all(|real| path.matches(real))
            }),
            _ => true,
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
