//! What a plugin's manifest and marketplace entry must look like.

use crate::diagnostic::Code;
use crate::document::Entry;

/// The keys that name parts, and whether each also takes them inline.
const COMPONENTS: [(&str, bool); 5] =
    [("skills", false), ("commands", true), ("agents", false), ("hooks", true), ("mcpServers", true)];
const DESCRIPTIVE_TEXTS: &[&str] = &["description", "displayName", "homepage", "license", "repository", "version"];
const UNSUPPORTED_KEYS: &[&str] = &["channels", "lspServers", "outputStyles", "workflows"];

pub(super) fn declares_components(manifest: &Entry<'_>) -> bool {
    COMPONENTS.iter().any(|(key, _)| manifest.get(key).is_some())
}

/// Reports every fault, and gives the first that keeps the plugin from loading.
pub(super) fn fault(manifest: &Entry<'_>) -> Option<String> {
    let mut first = None;
    let mut fail = |entry: &Entry<'_>, cause: &str| {
        entry.error(Code::InvalidPlugin, format!("{cause}, so the plugin is not loaded"));
        first.get_or_insert_with(|| format!("{} is not valid", entry.place()));
    };
    if manifest.get("name").and_then(|name| name.text()).is_none_or(|name| name.trim().is_empty()) {
        fail(manifest, "a manifest needs a \"name\", as text");
    }
    for (key, may_be_inline) in COMPONENTS {
        for item in manifest.get(key).iter().flat_map(Entry::one_or_many) {
            match item.text() {
                Some(path) if path.starts_with("./") || (key == "skills" && path == ".") => {}
                Some(_) => fail(&item, "a path must start with ./"),
                None if may_be_inline && item.is_map() => {}
                None => fail(&item, "it must be a path"),
            }
        }
    }
    manifest.get("userConfig").filter(|options| !options.is_map()).inspect(|entry| fail(entry, "it must be an object"));
    manifest
        .get("dependencies")
        .filter(|list| list.items().is_none())
        .inspect(|entry| fail(entry, "it must be a list"));

    let present = |keys: &'static [&str]| keys.iter().filter_map(|key| manifest.get(key));
    present(DESCRIPTIVE_TEXTS)
        .filter(|entry| entry.text().is_none())
        .for_each(|entry| entry.warn(Code::InvalidValue, "it should be text"));
    present(UNSUPPORTED_KEYS).for_each(|entry| entry.warn(Code::Unsupported, "it is not supported, and is not loaded"));
    first
}
