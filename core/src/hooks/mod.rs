//! Hooks as pure functions: which handlers an event selects, and what their answers add up to. `session` runs them.

mod address_guard;
mod background;
mod config;
mod ending;
mod fold;
mod handler;
mod hook;
pub(crate) mod lint;
mod matcher;
mod missing_script;
mod opening;
mod output;
mod plan;
mod policy;
mod rewriter;
mod script;
mod slips;
mod statement;
mod templates;
mod unknown_keys;

pub(crate) use address_guard::AddressGuard;
pub(crate) use background::notice;
pub(crate) use config::Reader;
pub(crate) use ending::{Ending, Exit, Judgement};
pub(crate) use fold::{Folded, Report, fold, reports, trace};
pub(crate) use handler::{Background, CommandHandler, Handler, HttpHandler, ModelHandler, ToolHandler};
pub(crate) use hook::Hook;
pub use hook::{CallbackOptions, OnFailure};
pub(crate) use missing_script::missing_script;
pub(crate) use plan::{HookTable, Selected, select};
pub(crate) use policy::HookPolicy;
pub(crate) use rewriter::{Rank, Rewriter};
pub(crate) use statement::Statement;
pub(crate) use unknown_keys::check_approval;
