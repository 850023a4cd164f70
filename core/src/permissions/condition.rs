//! A hook's `if`.

use std::path::Path;

use super::call::{Call, Subject};
use super::path::Anchors;
use super::pattern::{Pattern, Purpose, Scope};
use super::shell::{Effect, Part};

/// It errs towards running the hook.
#[derive(Clone, Debug)]
pub(crate) struct Condition(Pattern);

impl Condition {
    pub fn parse(text: &str, root: &Path, anchors: &Anchors) -> Result<Self, String> {
        Pattern::parse(text, Purpose::Condition, root, anchors).map(Self)
    }

    /// Whether the rule, as an allow rule, could cover all of `call`. If not, the hook ran only to be safe, or for one
    /// part of a longer command, and its allow must not vouch for the rest.
    pub fn covers(&self, call: &Call<'_>) -> bool {
        match (&self.0.scope, &call.subject) {
            (_, Subject::Unreadable(_)) => false,
            (Scope::Command(pattern), Subject::Command { line, script, .. }) => {
                let is_covered = |part: &Part| {
                    part.is_indirect || part.effect == Effect::ReadOnly || pattern.matches(&part.written(part.harmless))
                };
                let matches_one = || script.parts.iter().any(|part| pattern.matches(&part.written(part.harmless)));
                (pattern.is_exact && pattern.matches(line))
                    || (script.unknown.is_none() && script.parts.iter().all(is_covered) && matches_one())
            }
            _ => true,
        }
    }

    pub fn holds(&self, call: &Call<'_>) -> bool {
        let is_for_tool = || self.0.names_tool(call.tool, None);
        self.0.matches(call)
            || match (&self.0.scope, &call.subject) {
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
