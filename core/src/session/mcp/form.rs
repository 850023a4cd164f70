//! Checks an answer against a server's form, whose schema is one flat object.

use serde_json::Value;

use crate::wire::Object;

fn is_within(size: Option<f64>, schema: &Value, [least, most]: [&str; 2]) -> bool {
    let bound = |key: &str| schema[key].as_f64();
    size.is_some_and(|size| {
        bound(least).is_none_or(|least| size >= least) && bound(most).is_none_or(|most| size <= most)
    })
}

fn is_offered(value: &Value, schema: &Value) -> bool {
    let titled = schema["oneOf"].as_array().or(schema["anyOf"].as_array());
    schema["enum"].as_array().is_none_or(|choices| choices.contains(value))
        && titled.is_none_or(|choices| choices.iter().any(|choice| choice.get("const").is_none_or(|own| own == value)))
}

fn fits(value: &Value, schema: &Value) -> bool {
    let is_of_type = match schema["type"].as_str() {
        Some("string") => {
            is_within(value.as_str().map(|text| text.chars().count() as f64), schema, ["minLength", "maxLength"])
        }
        Some("number") => is_within(value.as_f64(), schema, ["minimum", "maximum"]),
        Some("integer") => {
            is_within(value.as_f64().filter(|number| number.fract() == 0.0), schema, ["minimum", "maximum"])
        }
        Some("boolean") => value.is_boolean(),
        Some("array") => value.as_array().is_some_and(|items| {
            is_within(Some(items.len() as f64), schema, ["minItems", "maxItems"])
                && items.iter().all(|item| fits(item, &schema["items"]))
        }),
        _ => true,
    };
    is_of_type && is_offered(value, schema)
}

/// The fields that the form has, with their defaults. No error shows a value, which may be private.
pub(super) fn fill(schema: &Value, content: &Value) -> Result<Object, String> {
    let mut filled = Object::new();
    for (name, field) in schema["properties"].as_object().into_iter().flatten() {
        let is_required = schema["required"].as_array().is_some_and(|names| names.iter().any(|own| own == name));
        match [&content[name], &field["default"]].into_iter().find(|value| !value.is_null()) {
            Some(value) if fits(value, field) => drop(filled.insert(name.clone(), value.clone())),
            Some(_) => return Err(format!("the answer for {name:?} does not fit the form")),
            None if is_required => return Err(format!("the form needs {name:?}")),
            None => {}
        }
    }
    Ok(filled)
}
