//! Prints the JSON Schema of the public types and methods, from which each language's are generated.
#![expect(clippy::print_stdout, reason = "it is a program, and this is its output")]

use agentcore::*;
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{Schema, SchemaGenerator};
use serde_json::{Value, json};

/// Documented variants come out as a union of constants, which generators read worse than a plain list.
fn simplify(schema: &mut Schema) {
    if let Some(Value::Array(variants)) = schema.remove("oneOf") {
        let names = variants
            .iter()
            .flat_map(|variant| variant["enum"].as_array().cloned().unwrap_or_else(|| vec![variant["const"].clone()]));
        schema.insert("type".into(), "string".into());
        schema.insert("enum".into(), names.collect());
    }
    for key in ["default", "format", "minimum"] {
        schema.remove(key);
    }
}

fn main() {
    let settings = SchemaSettings::draft07().with_transform(RecursiveTransform(simplify));
    let (mut inputs, mut results) = (settings.clone().into_generator(), settings.for_serialize().into_generator());
    inputs.subschema_for::<(WorkspaceOptions, SessionOptions, AgentOptions, CallbackOptions, Approval, Invoker)>();
    inputs.subschema_for::<(events::CommonInput, ServedTool, Service)>();
    let mut by_event = |pick: fn(&events::Facts) -> fn(&mut SchemaGenerator) -> Schema| {
        let types: Object =
            Event::ALL.iter().map(|event| (event.to_string(), pick(event.facts())(&mut inputs).into())).collect();
        json!({"type": "object", "properties": types, "required": Event::ALL})
    };
    let tables = [
        ("EventInputs".into(), by_event(|facts| facts.input)),
        ("EventOutputs".into(), by_event(|facts| facts.output)),
    ];
    results.subschema_for::<(ErrorKind, Progress)>();
    let methods = facade::describe(&mut inputs, &mut results);
    let mut definitions = inputs.take_definitions(true);
    definitions.extend(results.take_definitions(true));
    definitions.extend(tables);
    definitions.sort_keys();
    let draft = "http://json-schema.org/draft-07/schema#";
    println!("{:#}", json!({"$schema": draft, "title": "agentcore", "definitions": definitions, "methods": methods}));
}
