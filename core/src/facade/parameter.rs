//! Reads a request's arguments as the types that a method declares.

use schemars::{JsonSchema, SchemaGenerator};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::{Input, Request};
use crate::{Error, HostFunction, Result, from_json, parse_json};

/// The arguments that have not been read yet.
pub struct Arguments<'a> {
    inputs: std::vec::IntoIter<Input<'a>>,
    function: Option<HostFunction>,
}

impl<'a> From<Request<'a>> for Arguments<'a> {
    fn from(request: Request<'a>) -> Self {
        Self { inputs: request.arguments.into_iter(), function: request.function }
    }
}

/// A type that a method can take.
pub trait Parameter: Sized {
    /// Takes the next argument. `name` names it in an error, and `default` stands in for null.
    fn read(arguments: &mut Arguments<'_>, name: &str, default: Option<Value>) -> Result<Self>;

    /// Returns what the generators need to know about the type.
    fn describe(generator: &mut SchemaGenerator) -> Value;
}

impl<T: DeserializeOwned + JsonSchema> Parameter for T {
    fn read(arguments: &mut Arguments<'_>, name: &str, default: Option<Value>) -> Result<Self> {
        match arguments.inputs.next() {
            Some(Input::Json(text)) => parse_json(name, text),
            Some(Input::Value(Value::Null)) | None => from_json(name, default.unwrap_or_default()),
            Some(Input::Value(value)) => from_json(name, value),
        }
    }

    fn describe(generator: &mut SchemaGenerator) -> Value {
        json!({"schema": generator.subschema_for::<T>()})
    }
}

impl Parameter for HostFunction {
    fn read(arguments: &mut Arguments<'_>, name: &str, _: Option<Value>) -> Result<Self> {
        arguments.function.take().ok_or_else(|| Error::invalid_input(format!("{name}: a function is required")))
    }

    fn describe(_: &mut SchemaGenerator) -> Value {
        json!({"function": true})
    }
}

/// A host function that the caller may leave out.
pub struct OptionalFunction(pub Option<HostFunction>);

impl Parameter for OptionalFunction {
    fn read(arguments: &mut Arguments<'_>, _: &str, _: Option<Value>) -> Result<Self> {
        Ok(Self(arguments.function.take()))
    }

    fn describe(_: &mut SchemaGenerator) -> Value {
        json!({"function": true, "default": null})
    }
}
