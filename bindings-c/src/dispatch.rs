//! Passes the generated functions' calls to the core's facade.

use std::ops::Deref;

use agentcore::HostFunction;
use agentcore::facade::{Input, Output, Request, Target};

use crate::function::Function;
use crate::handle::held;
use crate::operation::{Work, wait};
use crate::status::{Result, Status, guard};
use crate::text::to_json;

/// A string becomes its text, null becomes NULL, and any other result becomes JSON.
fn spell(output: Box<dyn Output>) -> Option<String> {
    let json = to_json(&output);
    serde_json::from_str(&json).unwrap_or(Some(json))
}

/// `name` names the handle in an error.
///
/// # Safety
/// As for [`held`].
pub unsafe fn dispatch(
    name: &str,
    handle: *const impl Deref<Target: Target>,
    method: &str,
    arguments: Vec<Input<'_>>,
    function: Option<Function>,
) -> Result<Work> {
    let function = function.and_then(Function::unless_null).map(|function| HostFunction::Suspending(function));
    Ok(held(name, handle)?.dispatch(Request { method, arguments, function })?.map(spell))
}

/// Runs a method that has no result.
pub fn without_result(work: impl FnOnce() -> Result<Work>) -> Status {
    guard(|| wait(work()?, None).map(drop))
}
