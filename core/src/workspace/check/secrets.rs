//! Credentials in configuration: those that are shared by mistake, and the values that no excerpt may show.

use std::path::Path;

use serde_json::Value;

use crate::diagnostic::Code;
use crate::document::Entry;
use crate::settings::Layout;
use crate::workspace::Snapshot;
use crate::workspace::nested::is_git_ignored;
use crate::{credentials, wire};

/// Hiding shorter values, such as `1` or `debug`, would garble lines.
const MIN_PRIVATE_BYTES: usize = 8;

/// Whether it goes to others: it is a plugin's, or a project's and git does not ignore it.
pub(super) fn is_shared(file: &Path, snapshot: &Snapshot, layout: &Layout) -> bool {
    let is_own = file.starts_with(&layout.config) || file.starts_with(&layout.managed) || file == layout.state_file;
    let of_project = layout.repository.as_ref().unwrap_or(&layout.anchors.start);
    let mut roots = [of_project].into_iter().chain(snapshot.plugins.iter().map(|plugin| &plugin.bundle.root));
    !is_own
        && !file.ends_with("settings.local.json")
        && roots.find(|root| file.starts_with(root)).is_some_and(|root| !is_git_ignored(root, file))
}

/// `before` is what stands in front of the value in the file, which may name it as a credential.
fn visit(entry: &Entry<'_>, before: &str) {
    if let Some(text) = entry.text() {
        let as_written = format!("{before}{}", Value::from(text));
        if credentials::holds_credential(&as_written) {
            entry.error(Code::CommittedSecret, "it seems to hold a credential, in a file that others get");
        }
    }
    for (key, member) in entry.members().unwrap_or_default() {
        visit(&member, &format!("\"{key}\": "));
    }
    let mut flag = String::new();
    for item in entry.items().unwrap_or_default() {
        visit(&item, &flag);
        let own = item.text().filter(|text| text.starts_with("--") && !text.contains(['=', ' ']));
        flag = own.map(|own| format!("\"{own}\", ")).unwrap_or_default();
    }
}

pub(super) fn report(root: &Entry<'_>) {
    visit(root, "");
}

/// Every literal value under an `env`, `headers` or `options` key, as JSON spells it.
pub(super) fn private_values(value: &Value) -> Vec<String> {
    let members = value.as_object().into_iter().flatten();
    let holders = members.clone().filter(|(key, _)| ["env", "headers", "options"].contains(&key.as_str()));
    let own = holders.filter_map(|(_, values)| values.as_object()).flat_map(|values| values.values().map(wire::spell));
    let own = own.filter(|text| text.len() >= MIN_PRIVATE_BYTES && !text.contains("${"));
    let own = own.map(|text| Value::from(text).to_string().trim_matches('"').to_owned());
    let below = members.map(|(_, member)| member).chain(value.as_array().into_iter().flatten());
    own.chain(below.flat_map(private_values)).collect()
}
