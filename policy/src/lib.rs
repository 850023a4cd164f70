//! Decides whether a tool call may run. The crate starts nothing, and it sees the disk only through [`Files`].
//!
//! A decision has four steps:
//!
//! 1. A [`Request`] holds the call, and the facts that hooks and people have stated about it.
//! 2. [`lower`] turns the call into effects, such as "runs `make`" and "reads `.env`".
//! 3. One matcher tests each rule against each effect, and answers no, maybe or yes.
//! 4. [`decide`] adds that up. It names a missing fact, refuses the call, or returns a [`Permit`].
//!
//! Nothing is allowed by default. A permit exists only if every effect has a ground and no objection is open.

#![warn(missing_docs)]

mod breakdown;
mod coverage;
mod decide;
mod effect;
mod findings;
mod grounds;
mod holes;
mod host_tool;
pub mod limits;
mod made;
mod matcher;
mod mentions;
mod operands;
mod origin;
pub mod paths;
mod permit;
mod policy;
mod reach;
mod readable;
mod reason;
mod repository;
mod request;
mod restrictions;
mod rules;
mod safety;
mod sandbox;
mod scan;
#[expect(missing_docs, reason = "only the checks on a hook's command use it from outside")]
pub mod shell;
pub mod spelling;
mod subject;
mod suggest;
mod system;
pub mod tools;
mod update;

pub use breakdown::{CommandPart, command_parts};
pub use coverage::{Condition, Coverage, ToolList};
pub use decide::{Next, Ruling, decide};
pub use effect::{Lowered, lower};
pub use host_tool::HostTool;
pub use origin::{Origin, Owner, Place, Source};
pub use paths::{Anchors, FileKind, Files};
pub use permit::{JudgedPath, Permit};
pub use policy::{Policy, Switches, ToolInfo, Tools};
pub use reason::{Behavior, Reason, ReasonKind, TraceEntry, TraceKind};
pub use request::{Action, Answer, Part, Request, Who};
pub use rules::{Rule, RuleFault, RuleSet, UrlPattern, lint_rules, refuse_invisible};
pub use sandbox::Sandbox;
pub use subject::glob_folder;
pub use system::{SYSTEM, System};
pub use update::{Destination, Mode, PermissionUpdate, RuleValue, UpdateType};

/// A JSON object, which keeps the order of its keys.
pub type Object = serde_json::Map<String, serde_json::Value>;

/// Returns a string as it is, and any other value as JSON.
pub fn spell(value: &serde_json::Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}
