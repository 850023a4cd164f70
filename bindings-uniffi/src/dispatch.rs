//! Passes the generated methods' calls to the core's facade.

use std::sync::Arc;

use agentcore::facade::{Input, Request, Target};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::drive::drive;
use crate::error::Result;
use crate::functions::{self, HostFunction};
use crate::json::to_host;

type Function = Option<Arc<dyn HostFunction>>;

/// Gathers the fields of a spread parameter. Null ones are left out, so that they take the core's defaults.
pub fn fields<const N: usize>(members: [(&str, Value); N]) -> Input<'static> {
    Input::Value(members.into_iter().filter(|(_, value)| !value.is_null()).collect())
}

fn request<'a>(method: &'a str, arguments: Vec<Input<'a>>, function: Function) -> Request<'a> {
    Request { method, arguments, function: function.map(functions::function) }
}

/// Runs a method that cannot wait.
pub fn call<T: DeserializeOwned>(
    target: &impl Target,
    method: &str,
    arguments: Vec<Input<'_>>,
    function: Function,
) -> Result<T> {
    to_host(target.dispatch(request(method, arguments, function))?.wait()?)
}

/// Runs a method that can wait.
pub async fn wait<T: DeserializeOwned>(
    target: &impl Target,
    method: &str,
    arguments: Vec<Input<'_>>,
    function: Function,
) -> Result<T> {
    drive(target.dispatch(request(method, arguments, function))?).await
}
