//! Hooks as pure functions: which handlers an event selects, and what their answers add up to. `session` runs them.

mod config;
mod fold;
mod hook;
mod matcher;
mod output;
mod plan;
mod policy;
mod statement;

pub(crate) use config::Reader;
pub(crate) use fold::{Folded, Report, fold, trace};
pub use hook::{CallbackOptions, OnFailure};
pub(crate) use hook::{CommandHandler, Handler, Hook};
pub(crate) use plan::{HookTable, Selected, select};
pub(crate) use policy::HookPolicy;
pub(crate) use statement::{Ending, Exit, Statement};
