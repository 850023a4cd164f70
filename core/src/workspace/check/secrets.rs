//! Credentials in configuration: those that are shared by mistake, and the values that no excerpt may show.

use std::collections::HashMap;
use std::path::Path;

use serde_json::Value;

use crate::credentials;
use crate::diagnostic::{Code, Place};
use crate::document::Entry;
use crate::settings::Layout;
use crate::workspace::Snapshot;
use crate::workspace::nested::is_git_ignored;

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

/// Values that no excerpt may show, by the line that they stand on.
pub(super) type Private = HashMap<Place, Vec<String>>;

/// Adds every literal value under an `env`, `headers` or `options` key, as JSON spells it.
pub(super) fn note_private(entry: &Entry<'_>, private: &mut Private) {
    let holders = ["env", "headers", "options"].into_iter().flat_map(|key| entry.all(key));
    for (_, value) in holders.filter_map(|holder| holder.members()).flatten() {
        if let Some(text) = value.text().filter(|text| text.len() >= MIN_PRIVATE_BYTES && !text.contains("${")) {
            private.entry(value.place()).or_default().push(Value::from(text).to_string().trim_matches('"').to_owned());
        }
    }
    let members = entry.members().into_iter().flatten().map(|(_, member)| member);
    members.chain(entry.items().into_iter().flatten()).for_each(|below| note_private(&below, private));
}
