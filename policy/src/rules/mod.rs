//! Permission rules: their syntax, and an index over them. `matcher` says what they mean for a call.

mod by_prefix;
mod command;
mod domain;
mod lint;
mod path;
mod pattern;
mod repair;
mod rule;
mod rule_set;
mod url_pattern;
mod wildcard;

pub(crate) use command::{CommandPattern, runs_any_code};
pub(crate) use domain::host_of;
pub use lint::lint_rules;
pub(crate) use path::PathPattern;
pub use pattern::refuse_invisible;
pub(crate) use pattern::{Purpose, Scope, split};
pub use rule::{Rule, RuleFault};
pub use rule_set::RuleSet;
pub use url_pattern::UrlPattern;
pub use wildcard::HOLE;
pub(crate) use wildcard::Wildcard;
