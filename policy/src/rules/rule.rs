//! One allow, ask or deny rule.

use std::path::Path;
use std::sync::Arc;

use super::path::PathPattern;
use super::pattern::{Pattern, Purpose, Scope};
use super::repair;
use crate::paths::Access;
use crate::tools::{self, Kind};
use crate::{Anchors, Behavior, Origin};

/// The ways in which a rule that can be read may still not do what its author meant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RuleFault {
    /// It does not match what it seems to be written for.
    Dead,
    /// It allows much more than it seems to.
    Broad,
    /// Another rule always comes first.
    Shadowed,
    /// Claude Code acts on it, and we do not.
    Unsupported,
}

/// A compiled rule.
#[derive(Clone, Debug)]
pub struct Rule {
    /// The list that it is in.
    pub behavior: Behavior,
    /// The rule as it was written.
    pub text: String,
    /// Where it was written.
    pub origin: Origin,
    pub(crate) pattern: Pattern,
    /// It stands in for a restriction that cannot be applied, for this reason. Whatever it matches asks.
    pub(crate) fault: Option<Arc<str>>,
    /// The mistyped rule that it stands in for. A rule that names one of the host's tools is not mistyped after all.
    pub(crate) stands_for: Option<String>,
    /// The stand-ins for what its author meant, if it is a mistyped restriction.
    meant: Vec<Arc<Rule>>,
    /// The `!` patterns of its list, and the position of the first that comes after it.
    pub(super) exemptions: Option<(Arc<[PathPattern]>, usize)>,
}

impl Rule {
    /// Reads `Tool` or `Tool(specifier)`. `root` is what a single leading `/` means in a path.
    pub fn parse(
        text: &str,
        behavior: Behavior,
        origin: Origin,
        root: &Path,
        anchors: &Anchors,
    ) -> Result<Self, String> {
        let purpose = if behavior == Behavior::Allow { Purpose::Allow } else { Purpose::Restrict };
        Self::read(text, behavior, purpose, origin, root, anchors)
    }

    pub(crate) fn read(
        text: &str,
        behavior: Behavior,
        purpose: Purpose,
        origin: Origin,
        root: &Path,
        anchors: &Anchors,
    ) -> Result<Self, String> {
        let mut rule = Self::new(text, behavior, origin, Pattern::parse(text, purpose, root, anchors)?);
        if let Some((cause, texts)) = rule.is_restriction().then(|| repair::mistake(text, root, anchors)).flatten() {
            let fault = Arc::<str>::from(format!(
                "the {behavior} rule {text} in {} may be meant for this call: {cause}",
                rule.origin
            ));
            let stand_in = |meant: &String| {
                let pattern = Pattern::parse(meant, purpose, root, anchors).ok()?;
                Some(Arc::new(Self {
                    fault: Some(fault.clone()),
                    stands_for: Some(text.to_owned()),
                    ..Self::new("", behavior, rule.origin.clone(), pattern)
                }))
            };
            rule.meant = texts.iter().filter_map(stand_in).collect();
            rule.pattern.warning = Some((RuleFault::Dead, cause));
        }
        Ok(rule)
    }

    fn new(text: &str, behavior: Behavior, origin: Origin, pattern: Pattern) -> Self {
        Self {
            behavior,
            text: text.to_owned(),
            origin,
            pattern,
            fault: None,
            stands_for: None,
            meant: Vec::new(),
            exemptions: None,
        }
    }

    /// Returns the stand-in for a deny or ask rule that cannot be read or honoured. It makes each call that `text` may
    /// have covered ask, with `reason`. If `text` names no one tool, that is every call.
    pub fn broken(text: &str, origin: Origin, reason: String) -> Self {
        let whole = |name: &str| Pattern::restriction(name, Scope::WholeTool);
        let pattern = match tool_of_broken(text).map(|name| (name, tools::kind(name))) {
            Some(("Read", _)) => Pattern::restriction("Read", Scope::Files(Access::Read, PathPattern::everything())),
            Some((_, Some(Kind::File(Access::Write, _)))) => {
                Pattern::restriction("Edit", Scope::Files(Access::Write, PathPattern::everything()))
            }
            Some(("Monitor" | "Bash", _)) => whole("Bash"),
            name => whole(&format!("{}*", name.unwrap_or_default().0)),
        };
        Self { fault: Some(reason.into()), ..Self::new(text, Behavior::Deny, origin, pattern) }
    }

    /// Returns the deny rules for one path of the sandbox's `denyRead` or `denyWrite`. They judge shell commands only.
    /// `path` and `reopened` are written as in a rule, and a reopened path counts only if it lies within `path`.
    pub fn for_sandbox(
        text: &str,
        access: Access,
        path: &str,
        reopened: &[String],
        origin: Origin,
        anchors: &Anchors,
    ) -> Result<[Self; 2], String> {
        let read = |path: &str| PathPattern::new(path, Purpose::Restrict, &anchors.start, anchors);
        let denied = read(path)?;
        let exemptions = reopened.iter().flat_map(|own| [format!("!{own}"), format!("!{own}/**")]);
        let exemptions: Arc<[_]> =
            exemptions.filter_map(|own| read(&own).ok()).filter(|own| denied.encloses(own)).collect();
        Ok(["Bash", "PowerShell"].map(|shell| {
            let pattern = Pattern::restriction(shell, Scope::ToolFiles(access, denied.clone()));
            Self {
                exemptions: Some((exemptions.clone(), 0)),
                ..Self::new(text, Behavior::Deny, origin.clone(), pattern)
            }
        }))
    }

    /// Returns why it may not do what its author meant.
    pub fn warning(&self) -> Option<&(RuleFault, String)> {
        self.pattern.warning.as_ref()
    }

    pub(crate) fn is_restriction(&self) -> bool {
        self.pattern.purpose != Purpose::Allow
    }

    pub(crate) fn meant(&self) -> impl Iterator<Item = &Self> {
        self.meant.iter().map(|rule| &**rule)
    }

    pub(super) fn with_meant(self: Arc<Self>) -> impl Iterator<Item = Arc<Self>> {
        self.meant.clone().into_iter().chain([self])
    }

    pub(crate) fn exemptions(&self) -> &[PathPattern] {
        self.exemptions.as_ref().map_or(&[], |(all, first)| &all[*first..])
    }

    /// Returns whether it covers every call of `tool`. A bare `Edit` restricts all editing tools.
    pub(crate) fn covers_tool(&self, tool: &str, server: Option<&str>) -> bool {
        let edits =
            || matches!(tools::kind(tool), Some(Kind::File(Access::Write, _))) && self.pattern.names_tool("Edit", None);
        matches!(self.pattern.scope, Scope::WholeTool)
            && (self.pattern.names_tool(tool, server)
                || (self.is_restriction() && self.pattern.tool.is_exact() && edits()))
    }
}

/// Returns the tool that a broken rule starts with, unless the text may be about others too.
fn tool_of_broken(text: &str) -> Option<&str> {
    let mut names =
        text.trim().split(|c: char| !c.is_alphanumeric() && c != '_' && c != '-').map(tools::canonical_tool);
    let name = names.next()?;
    let names_another =
        names.any(|other| other != name && (tools::kind(other).is_some() || other.starts_with("mcp__")));
    // An open bracket may have swallowed the next rules of a list.
    let mut later = text.split(|c: char| c == ',' || c.is_whitespace()).skip(1);
    let has_next = text.contains(',') || later.any(|word| word.starts_with(char::is_uppercase) || word.contains('_'));
    let is_closed = text.contains(')') && text.matches('(').count() <= text.matches(')').count();
    let is_alone = !names_another && (is_closed || !has_next);
    (is_alone && (tools::kind(name).is_some() || name.contains('_'))).then_some(name)
}
