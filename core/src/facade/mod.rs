//! The one entry point under every language binding.
//!
//! A binding turns a method call into a [`Request`], passes it to [`Target::dispatch`], and drives the operation that
//! comes back. `methods.rs` lists the methods, and `tools/generate` writes each language's typed methods from that list.

mod methods;
mod parameter;
mod table;

use std::any::Any;

pub use methods::describe;
use serde::Serialize;
use serde_json::Value;

use crate::{HostFunction, Operation, Result};

/// A call to one method.
pub struct Request<'a> {
    /// The method's name in the table, such as `connect_all`.
    pub method: &'a str,
    /// The arguments in the table's order, without the host function. A null or missing one takes its default.
    pub arguments: Vec<Input<'a>>,
    /// The host function, if the method takes one.
    pub function: Option<HostFunction>,
}

/// One argument, in the form that is cheapest for the binding.
pub enum Input<'a> {
    Value(Value),
    /// JSON text, which is parsed straight into the parameter's type.
    Json(&'a str),
}

impl From<f64> for Input<'_> {
    /// JSON has no infinity, so that becomes the largest number. NaN becomes text, which no number parameter accepts.
    fn from(number: f64) -> Self {
        Self::Value(if number.is_nan() { "NaN".into() } else { number.clamp(f64::MIN, f64::MAX).into() })
    }
}

/// A method's result. A binding serializes it, or downcasts it if the type has a native class in its language.
pub trait Output: erased_serde::Serialize + Any + Send {}

impl<T: Serialize + Send + 'static> Output for T {}

erased_serde::serialize_trait_object!(Output);

/// An object whose methods the facade serves.
pub trait Target {
    /// Starts a method. One that cannot wait has already run when this returns, and its operation holds the result.
    fn dispatch(&self, request: Request<'_>) -> Result<Operation<Box<dyn Output>>>;
}
