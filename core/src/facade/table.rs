//! Turns the table in `methods.rs` into the dispatch functions, and into the description that the generators read.

use schemars::{JsonSchema, SchemaGenerator};
use serde::Serialize;
use serde_json::{Value, json};

use super::Output;
use crate::Operation;

/// A type that a method can return: a result, or an operation that waits for one.
pub trait Returned {
    fn into_operation(self) -> Operation<Box<dyn Output>>;

    fn describe(generator: &mut SchemaGenerator) -> Value;
}

impl<T: Serialize + JsonSchema + Send + 'static> Returned for T {
    fn into_operation(self) -> Operation<Box<dyn Output>> {
        Operation::new(|_| async { Ok(Box::new(self) as Box<dyn Output>) })
    }

    fn describe(generator: &mut SchemaGenerator) -> Value {
        json!({"waits": false, "result": generator.subschema_for::<T>()})
    }
}

impl<T: Serialize + JsonSchema + Send + 'static> Returned for Operation<T> {
    fn into_operation(self) -> Operation<Box<dyn Output>> {
        self.map(|output| Box::new(output) as Box<dyn Output>)
    }

    fn describe(generator: &mut SchemaGenerator) -> Value {
        json!({"waits": true, "result": generator.subschema_for::<T>()})
    }
}

/// Returns `facts` with a name and attributes added. The lines of a doc comment are joined into a `description`.
pub fn annotated(name: &str, attributes: &[(&str, Value)], mut facts: Value) -> Value {
    let (doc, others): (Vec<_>, Vec<_>) = attributes.iter().partition(|(key, _)| *key == "doc");
    let lines: Vec<_> = doc.iter().filter_map(|(_, line)| line.as_str()).map(str::trim).collect();
    facts["name"] = name.into();
    if !lines.is_empty() {
        facts["description"] = lines.join("\n").into();
    }
    for (key, value) in others {
        facts[*key] = value.clone();
    }
    facts
}

macro_rules! attribute {
    ($key:ident) => {
        (stringify!($key), serde_json::Value::Bool(true))
    };
    ($key:ident = $value:tt) => {
        (stringify!($key), serde_json::json!($value))
    };
}

macro_rules! methods {
    ($(impl $class:ident as $this:ident {$(
        $(#[$($attribute:tt)*])*
        fn $method:ident($($(#[$($mark:tt)*])* $name:ident: $type:ty $(= $default:tt)?),* $(,)?) -> $returned:ty $body:block
    )*})*) => {
        $(impl Target for $class {
            fn dispatch(&self, request: Request<'_>) -> Result<Operation<Box<dyn Output>>> {
                let ($this, method, mut arguments) = (self, request.method, Arguments::from(request));
                match method {
                    $(stringify!($method) => {
                        $(let $name: $type =
                            Parameter::read(&mut arguments, stringify!($name), None $(.or(Some(json!($default))))?)?;)*
                        let returned: $returned = $body;
                        Ok(returned.into_operation())
                    })*
                    _ => Err(Error::invalid_input(format!("{} has no method {method:?}", stringify!($class)))),
                }
            }
        })*

        /// Describes the methods of each class. The types of their parameters are defined in `inputs`, and those of
        /// their results in `results`.
        pub fn describe(inputs: &mut SchemaGenerator, results: &mut SchemaGenerator) -> Value {
            let classes = [$((stringify!($class), vec![$({
                let parameters: Vec<Value> = vec![$(annotated(
                    stringify!($name),
                    &[$(attribute!($($mark)*),)* $(attribute!(default = $default))?],
                    <$type as Parameter>::describe(inputs),
                )),*];
                let attributes = [$(attribute!($($attribute)*),)* attribute!(parameters = parameters)];
                annotated(stringify!($method), &attributes, <$returned as Returned>::describe(results))
            }),*])),*];
            classes.into_iter().collect()
        }
    };
}

pub(super) use {attribute, methods};
