//! A plugin loads only if those that it depends on do.

use semver::{Version, VersionReq};

use super::Plugin;
use crate::diagnostic::{Code, Diagnostics};
use crate::document::Entry;
use crate::source::Standing;

/// A range as npm writes it: alternatives with `||`, bounds with blanks, and a bare version for exactly that one.
fn is_in_range(version: &str, range: &str) -> bool {
    let Ok(version) = Version::parse(version.trim_start_matches('v')) else { return false };
    range.split("||").any(|bounds| {
        let joined =
            [">= ", "<= ", "> ", "< "].iter().fold(bounds.to_owned(), |text, sign| text.replace(sign, sign.trim()));
        joined.split_whitespace().all(|bound| {
            let sign = if bound.starts_with(|c: char| c.is_ascii_digit()) { "=" } else { "" };
            VersionReq::parse(&format!("{sign}{}", bound.trim_end_matches(',')))
                .is_ok_and(|bound| bound.matches(&version))
        })
    })
}

fn unmet(dependency: &Entry<'_>, plugins: &[Plugin]) -> Option<String> {
    let name = dependency.get("name").unwrap_or(dependency.clone()).spelled().unwrap_or_default();
    let range = dependency.get("version").and_then(|range| range.spelled());
    let is_named =
        |plugin: &&Plugin| plugin.name == name || plugin.id == name || plugin.id.split('@').next() == Some(&name);
    let fits = |plugin: &Plugin| {
        plugin.standing.is_active() && range.as_ref().is_none_or(|range| is_in_range(&plugin.version, range))
    };
    let wanted = range.as_ref().map_or_else(|| name.clone(), |range| format!("{name} {range}"));
    (!plugins.iter().filter(is_named).any(fits)).then(|| format!("it needs the plugin {wanted}, which is not loaded"))
}

pub(super) fn enforce(plugins: &mut [Plugin], diagnostics: &Diagnostics) {
    let first_failure = |plugins: &[Plugin]| {
        plugins.iter().enumerate().filter(|(_, plugin)| plugin.standing.is_active()).find_map(|(index, plugin)| {
            let dependencies = plugin.declarations("dependencies", diagnostics);
            let (entry, cause) = dependencies.iter().find_map(|entry| Some((entry, unmet(entry, plugins)?)))?;
            entry.error(Code::MissingPlugin, &cause);
            Some((index, cause))
        })
    };
    while let Some((index, cause)) = first_failure(plugins) {
        plugins[index].standing = Standing::Invalid(cause);
    }
}
