//! The values of a plugin's `userConfig`. A project's settings never supply one.

use serde_json::Value;

use crate::bundle::UserOption;
use crate::diagnostic::Code;
use crate::document::{Document, Entry};
use crate::settings::Settings;
use crate::source::Owner;
use crate::wire;

fn is_set(declaration: &Entry<'_>, key: &str) -> bool {
    declaration.get(key).is_some_and(|flag| flag.to_value() != false)
}

/// The value is left out, since it may be a secret.
fn objection(value: &Value, declaration: &Entry<'_>) -> Option<&'static str> {
    let bound = |key| declaration.get(key)?.scalar()?.as_f64();
    match (declaration.get("type")?.text()?, wire::spell(value)) {
        ("number", text) => match text.parse::<f64>() {
            Ok(number)
                if bound("min").is_some_and(|min| number < min) || bound("max").is_some_and(|max| number > max) =>
            {
                Some("it is outside the plugin's min and max")
            }
            Ok(_) => None,
            Err(_) => Some("it must be a number"),
        },
        ("boolean", text) => text.parse::<bool>().is_err().then_some("it must be true or false"),
        _ => None,
    }
}

/// Those that have a value, and the keys of required ones that have none.
pub(super) fn load(manifests: &[Document], id: &str, settings: &Settings<'_>) -> (Vec<UserOption>, Vec<String>) {
    let configs = settings.everywhere("pluginConfigs").filter(|(origin, _)| origin.owner != Owner::Workspace);
    let stored: Vec<_> = configs.filter_map(|(_, configs)| configs.get(id)?.get("options")).collect();
    let declared =
        manifests.iter().filter_map(|manifest| manifest.root(settings.diagnostics).get("userConfig")?.members());
    let (mut options, mut unset) = (Vec::new(), Vec::new());
    for (key, declaration) in declared.flatten() {
        let is_valid = |value: &Entry<'_>| {
            objection(&value.to_value(), &declaration).inspect(|cause| value.error(Code::InvalidValue, cause)).is_none()
        };
        let stored = stored.iter().rev().find_map(|options| options.get(key).filter(is_valid));
        let is_stored = stored.is_some();
        match stored.or_else(|| declaration.get("default")) {
            Some(value) => {
                let values: Vec<_> = value.one_or_many().iter().map(|value| wire::spell(&value.to_value())).collect();
                let is_sensitive = is_set(&declaration, "sensitive");
                options.push(UserOption { key: key.to_owned(), value: values.join(","), is_stored, is_sensitive });
            }
            None if is_set(&declaration, "required") => {
                declaration.warn(
                    Code::UnsetOption,
                    format!("it is required; set it in your own pluginConfigs[{id:?}].options"),
                );
                unset.push(key.to_owned());
            }
            None => {}
        }
    }
    (options, unset)
}
