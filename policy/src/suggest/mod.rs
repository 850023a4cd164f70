//! "Always allow": updates that would approve a call from now on, and grant little more than the person saw.
//!
//! Each effect that lacks a ground asks for grants of its own. If one effect has none, the grants of the others would
//! not allow the call, so a rule for the exact line takes their place.

mod command;
mod path;
mod prefix;

pub(crate) use command::for_command;
pub(crate) use path::{for_file, for_shell_file};

use crate::rules;
use crate::subject::Subject;
use crate::tools::Kind;
use crate::{Behavior, Destination, Lowered, Mode, PermissionUpdate, RuleValue, UpdateType};

/// The most grants that a person is asked to read.
const MAX_GRANTS: usize = 8;

/// One thing that a suggestion permits.
#[derive(PartialEq)]
pub(crate) enum Grant {
    AcceptEdits,
    Directory(String),
    /// An allow rule for this session.
    SessionRule(RuleValue),
    /// An allow rule for the local settings file.
    LastingRule(RuleValue),
}

/// The grants that would give one effect a ground, or `None` if there are none that we would offer.
pub(crate) type Remedy = Option<Vec<Grant>>;

/// The remedies for the effects of one action.
#[derive(Default)]
pub(crate) struct Suggestions {
    grants: Vec<Grant>,
    /// The grants would not allow the action.
    pub fall_short: bool,
}

/// Returns the rule if it would load, and would read as it looks.
fn rule(tool: &str, content: Option<String>) -> Option<RuleValue> {
    let rule = RuleValue { tool_name: tool.to_owned(), rule_content: content };
    let text = rule.to_string();
    let misleads = |c: char| {
        (c.is_control() && c != '\n' && c != '\t') || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    let loads = rules::refuse_invisible(&text).is_ok()
        && rules::split(&text).is_ok_and(|(_, content)| content == rule.rule_content.as_deref());
    (loads && !text.contains(misleads)).then_some(rule)
}

/// Returns the remedy for a tool that takes neither a command nor a path.
pub(crate) fn for_tool(call: &Lowered<'_>) -> Remedy {
    let is_plain_name = |name: &str| name.chars().all(|c| c.is_alphanumeric() || "_-".contains(c));
    // `mcp__a` would be a whole server.
    let is_one_tool =
        is_plain_name(call.tool) && call.tool.strip_prefix("mcp__").is_none_or(|rest| rest.contains("__"));
    let content = match (call.subject, &call.info.skill) {
        (Subject::Host(host), _) => Some(format!("domain:{host}")),
        (_, Some((name, _))) => Some(name.clone()),
        (Subject::Nothing, _) if is_one_tool && call.kind != Some(Kind::Question) => None,
        _ => return None,
    };
    // A star or backslash in a rule does not stand for itself.
    let is_literal = content.as_ref().is_none_or(|text| !text.contains(['*', '\\', '\n']));
    Some(vec![Grant::LastingRule(rule(call.tool, content).filter(|_| is_literal)?)])
}

impl Suggestions {
    /// Notes an effect that lacks a ground. `remedy` is not called once the grants are known to fall short.
    pub fn add(&mut self, remedy: impl FnOnce() -> Remedy) {
        let Some(grants) = (!self.fall_short).then(remedy).flatten() else { return self.fall_short = true };
        for grant in grants {
            if !self.grants.contains(&grant) {
                self.grants.push(grant);
            }
        }
        self.fall_short = self.grants.len() > MAX_GRANTS;
    }

    /// Settles what is offered for `call`, once all of its effects have been noted.
    pub fn finish(&mut self, call: &Lowered<'_>) {
        if (self.fall_short || !self.grants.is_empty()) && command::runs_its_input(call) {
            self.fall_short = true;
        } else if self.fall_short {
            *self = Self::default();
            self.add(|| command::for_line(call));
        }
    }

    pub fn into_updates(self) -> Vec<PermissionUpdate> {
        let (mut mode, mut directories, mut for_session, mut lasting) = (None, Vec::new(), Vec::new(), Vec::new());
        for grant in self.grants {
            match grant {
                Grant::AcceptEdits => mode = Some(Mode::AcceptEdits),
                Grant::Directory(folder) => directories.push(folder),
                Grant::SessionRule(rule) => for_session.push(rule),
                Grant::LastingRule(rule) => lasting.push(rule),
            }
        }
        let update = |kind| PermissionUpdate::new(kind, Destination::Session);
        let add_rules = |rules: Vec<_>, destination| {
            let update =
                PermissionUpdate { behavior: Some(Behavior::Allow), destination, ..update(UpdateType::AddRules) };
            (!rules.is_empty()).then_some(PermissionUpdate { rules: Some(rules), ..update })
        };
        let updates = [
            mode.map(|_| PermissionUpdate { mode, ..update(UpdateType::SetMode) }),
            (!directories.is_empty())
                .then(|| PermissionUpdate { directories: Some(directories), ..update(UpdateType::AddDirectories) }),
            add_rules(for_session, Destination::Session),
            add_rules(lasting, Destination::LocalSettings),
        ];
        updates.into_iter().flatten().collect()
    }
}
