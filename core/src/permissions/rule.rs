//! One allow, ask or deny rule.

use std::path::Path;

use super::command::{CommandPattern, Shell};
use super::path::{Access, Anchors, PathPattern};
use super::pattern::{Pattern, Purpose, Scope};
use super::tools::{self, Kind};
use crate::diagnostic::Code;
use crate::source::Origin;
use crate::wire::Behavior;

#[derive(Clone, Debug)]
pub(crate) struct Rule {
    pub behavior: Behavior,
    pub text: String,
    pub origin: Origin,
    pub(super) pattern: Pattern,
}

impl Rule {
    /// `root` is what a single leading `/` means in a path.
    pub fn parse(
        text: &str,
        behavior: Behavior,
        origin: Origin,
        root: &Path,
        anchors: &Anchors,
    ) -> Result<Self, String> {
        let purpose = if behavior == Behavior::Allow { Purpose::Allow } else { Purpose::Restrict };
        Ok(Self { behavior, text: text.to_owned(), origin, pattern: Pattern::parse(text, purpose, root, anchors)? })
    }

    /// Why it may not do what its author meant.
    pub fn warning(&self) -> Option<&(Code, String)> {
        self.pattern.warning.as_ref()
    }

    pub(super) fn is_restriction(&self) -> bool {
        self.pattern.is_restriction
    }

    /// Whether it covers every call of `tool`. A bare `Edit` restricts all editing tools.
    pub(super) fn covers_tool(&self, tool: &str, server: Option<&str>) -> bool {
        let edits =
            || matches!(tools::kind(tool), Some(Kind::File(Access::Write, _))) && self.pattern.names_tool("Edit", None);
        matches!(self.pattern.scope, Scope::WholeTool)
            && (self.pattern.names_tool(tool, server)
                || (self.is_restriction() && self.pattern.tool.is_exact() && edits()))
    }

    /// A `Bash(..)` rule covers Monitor, but not the other way round.
    pub(super) fn grants_to(&self, tool: &str) -> bool {
        self.pattern.tool.prefix() != "Monitor" || tool == "Monitor"
    }

    pub(super) fn command(&self, shell: Shell) -> Option<&CommandPattern> {
        if let Scope::Command(pattern) = &self.pattern.scope {
            Some(pattern).filter(|pattern| pattern.shell == shell)
        } else {
            None
        }
    }

    /// Its path pattern, if it bears on `access`. Allowing an edit allows a read, and denying a read denies an edit.
    pub(super) fn path(&self, access: Access) -> Option<&PathPattern> {
        let Scope::Files(own, pattern) = &self.pattern.scope else { return None };
        let implied = if access == Access::Read { Behavior::Allow } else { Behavior::Deny };
        (*own == access || self.behavior == implied).then_some(pattern)
    }
}
