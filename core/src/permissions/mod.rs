//! Permission rules, and the fixed order in which they, the hooks' advice and the mode decide a call.

mod assess;
mod call;
mod command;
mod condition;
mod confinement;
mod domain;
mod file_checks;
mod folder_scan;
mod host_tools;
mod operand_checks;
mod path;
mod pattern;
mod rule;
mod rule_set;
mod safety;
mod shell;
mod shell_checks;
mod suggest;
mod tools;
mod url_pattern;
mod verdict;
mod wildcard;

pub(crate) use assess::{Assessment, Gate};
pub(crate) use call::{Call, Known};
pub(crate) use condition::Condition;
pub(crate) use confinement::Confinement;
pub use host_tools::HostTool;
pub(crate) use host_tools::governs;
pub(crate) use path::Anchors;
pub(crate) use rule::Rule;
pub(crate) use rule_set::{Gap, RuleSet};
pub use shell::Programs;
pub(crate) use tools::{canonical_tool, mcp_name, path_field, skill_name};
pub(crate) use url_pattern::UrlPattern;
pub(crate) use verdict::{Advice, Asked, Verdict};
