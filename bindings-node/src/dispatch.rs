//! Passes the generated methods' calls to the core's facade.

use agentcore::HostFunction;
use agentcore::facade::{Input, Request, Target};

use crate::operation::{Begun, Operation};
use crate::{Result, guard, parse, throw};

/// `arguments` is a JSON array, and `function` is the number of a host function.
pub fn dispatch(target: &impl Target, method: &str, arguments: &str, function: Option<u32>) -> Result<Begun> {
    guard(|| {
        let arguments = parse::<Vec<_>>("arguments", arguments)?.into_iter().map(Input::Value).collect();
        let request = Request { method, arguments, function: function.map(HostFunction::Foreign) };
        Operation::from(target.dispatch(request).map_err(throw)?).begin()
    })
}
