//! Claude Code's records of installed plugins and known marketplaces, which we only read.

use std::collections::HashMap;
use std::path::{Component, Path, PathBuf};

use serde_json::Value;

use super::plugin::Candidate;
use crate::diagnostic::Code;
use crate::document::{Document, Entry};
use crate::settings::{Environment, Layout, Settings};
use crate::source::{Origin, Owner, Standing};
use crate::{files, wire};

pub(super) struct Records<'a> {
    installed: Document,
    marketplaces: Document,
    catalogues: HashMap<PathBuf, Result<Document, String>>,
    /// Why one of the records could not be read.
    fault: Option<String>,
    /// `CLAUDE_CODE_PLUGIN_SEED_DIR` names more folders of plugins, which we do not read.
    has_seed_folders: bool,
    projects: [PathBuf; 2],
    root: &'a Path,
    settings: &'a Settings<'a>,
}

/// Programs write these, so an empty one is what a full disk has left.
fn read(settings: &Settings<'_>, path: &Path) -> Result<Document, String> {
    match settings.read(path, Owner::User).map_err(|unreadable| unreadable.to_string())? {
        Some(document) if document.is_blank() => Err(format!("{} is empty", path.display())),
        document => Ok(document.unwrap_or_default()),
    }
}

fn text<'a>(entry: &Entry<'a>, key: &str) -> Option<&'a str> {
    entry.get(key)?.text()
}

/// A plugin's entry in a marketplace, under its name or the one that it was renamed to.
fn listed<'a>(catalogue: &Entry<'a>, name: &str) -> Option<Entry<'a>> {
    let entries = catalogue.get("plugins")?.items()?;
    let named = |name| entries.iter().find(|entry| text(entry, "name") == Some(name)).cloned();
    named(name).or_else(|| named(text(&catalogue.get("renames")?, name)?))
}

/// Where an entry's folder is within its marketplace: `./path`, or a bare name under `pluginRoot`.
pub(crate) fn relative_source(catalogue: &Entry<'_>, entry: &Entry<'_>) -> Option<PathBuf> {
    let source = text(entry, "source")?;
    let base =
        if source == "." || source.starts_with("./") { "" } else { text(&catalogue.get("metadata")?, "pluginRoot")? };
    let path = Path::new(base).join(source);
    path.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir)).then_some(path)
}

impl<'a> Records<'a> {
    pub fn load(layout: &'a Layout, settings: &'a Settings<'a>, environment: &Environment) -> Self {
        let (root, mut fault) = (&*layout.plugins, None);
        let [installed, marketplaces] = ["installed_plugins.json", "known_marketplaces.json"].map(|name| {
            read(settings, &root.join(name)).inspect_err(|cause| fault = Some(cause.clone())).unwrap_or_default()
        });
        if let Some(version) = installed
            .root(settings.diagnostics)
            .get("version")
            .filter(|version| version.to_value() != 1 && version.to_value() != 2)
        {
            version.warn(Code::Unsupported, "this version is not known; it is read as version 2");
        }
        let projects = [layout.anchors.start.clone(), layout.project_root()];
        let has_seed_folders =
            environment.get("CLAUDE_CODE_PLUGIN_SEED_DIR", Owner::User).is_some_and(|list| !list.is_empty());
        Self { installed, marketplaces, catalogues: HashMap::new(), fault, has_seed_folders, projects, root, settings }
    }

    /// The folder and version of the most specific record that applies to this project.
    fn record(&self, id: &str) -> Option<(PathBuf, Option<String>)> {
        let records = self.installed.root(self.settings.diagnostics).get("plugins")?.get(id)?.one_or_many();
        let is_here = |record: &Entry<'_>| {
            text(record, "projectPath").is_some_and(|path| self.projects.contains(&files::resolve(Path::new(path))))
        };
        let rank = |record: &Entry<'_>| match text(record, "scope") {
            Some("local") => is_here(record).then_some(2),
            Some("project") => is_here(record).then_some(1),
            _ => Some(0),
        };
        let best = records.iter().filter(|record| rank(record).is_some()).max_by_key(|record| rank(record))?;
        let version = text(best, "version").or_else(|| text(best, "gitCommitSha"));
        Some((self.root.join(text(best, "installPath")?), version.map(str::to_owned)))
    }

    /// Whether policy lets plugins come from a marketplace with this `source`.
    fn is_permitted(&self, source: &Value) -> bool {
        let list = |key| {
            self.settings
                .managed(key)
                .map(|list| list.expect_items().unwrap_or_default())
                .reduce(|all, more| [all, more].concat())
        };
        let is_pattern = |entry: &Entry<'_>| {
            let is_pattern = text(entry, "source").is_some_and(|kind| kind.ends_with("Pattern"));
            if is_pattern {
                entry.warn(
                    Code::Unsupported,
                    "patterns are not supported: this allows no marketplace, or blocks every one",
                );
            }
            is_pattern
        };
        let names_it = |entry: &Entry<'_>| {
            entry.members().is_some_and(|keys| keys.iter().all(|(key, value)| source[key] == value.to_value()))
        };
        let loosely =
            |value: &Value| wire::spell(value).to_lowercase().trim_end_matches('/').trim_end_matches(".git").to_owned();
        // What cannot be compared may be what is blocked.
        let may_name_it = |entry: &Entry<'_>| {
            source.is_null()
                || entry.expect_members().is_none_or(|keys| {
                    keys.iter().all(|(key, value)| loosely(&source[key]) == loosely(&value.to_value()))
                })
        };
        let allowed = list("strictKnownMarketplaces").or_else(|| list("allowedMarketplaces"));
        let mut blocked = self.settings.managed("blockedMarketplaces").flat_map(|list| list.one_or_many());
        allowed.is_none_or(|entries| entries.iter().any(|entry| !is_pattern(entry) && names_it(entry)))
            && !blocked.any(|entry| is_pattern(&entry) || may_name_it(&entry))
    }

    /// Returns true if the plugin of this marketplace entry is installed by a command, and policy forbids that.
    fn is_forbidden_command(&self, entry: &Entry<'_>) -> bool {
        let is_stated = self.settings.managed("disableCommandPluginSources").next().is_some();
        entry.get("source").is_some_and(|source| text(&source, "source") == Some("command"))
            && self.settings.lock(if is_stated { "disableCommandPluginSources" } else { "allowManagedHooksOnly" })
    }

    /// `origin` is the setting that enables it.
    pub fn find(&mut self, id: &str, origin: &Origin) -> Option<Candidate> {
        let diagnostics = self.settings.diagnostics;
        let (name, marketplace) = id.rsplit_once('@').unwrap_or((id, ""));
        let known = self.marketplaces.root(diagnostics).get(marketplace);
        let source =
            known.as_ref().and_then(|known| known.get("source")).map(|source| source.to_value()).unwrap_or_default();
        let location = known.and_then(|known| text(&known, "installLocation")).map(|location| self.root.join(location));
        let catalogue = location.as_ref().map(|location| {
            let read = || read(self.settings, &location.join(".claude-plugin/marketplace.json"));
            self.catalogues.entry(location.clone()).or_insert_with(read).clone()
        });
        // Its entry may have declared guards.
        let fault = self.fault.clone().or_else(|| catalogue.clone()?.err());
        let catalogue = catalogue.and_then(Result::ok);
        let catalogue = catalogue.as_ref().map(|catalogue| catalogue.root(diagnostics));
        let entry = catalogue.as_ref().and_then(|catalogue| listed(catalogue, name));
        let relative =
            catalogue.as_ref().zip(entry.as_ref()).and_then(|(catalogue, entry)| relative_source(catalogue, entry));
        let in_place = location
            .zip(relative)
            .filter(|_| source["source"] == "directory")
            .map(|(location, path)| location.join(path));
        let latest = entry.as_ref().and_then(|entry| text(entry, "name"));
        let renames = catalogue.as_ref().and_then(|catalogue| catalogue.get("renames")?.members()).unwrap_or_default();
        let former = renames.iter().filter(|(_, new)| latest.is_some() && new.text() == latest).map(|(old, _)| *old);
        let other_ids: Vec<_> = latest.into_iter().chain(former).map(|name| format!("{name}@{marketplace}")).collect();
        let (installed, installed_version) = self.record(id).or_else(|| self.record(other_ids.first()?)).unzip();
        let expected_root = in_place.or(installed);
        let root = expected_root.clone().filter(|root| root.is_dir());
        let loss = match (&root, expected_root) {
            (Some(root), _) => (entry.is_none() && !root.join(".claude-plugin/plugin.json").exists())
                .then(|| "it has neither a manifest nor an entry in its marketplace".to_owned()),
            (None, Some(gone)) => Some(format!("its folder {} is gone", gone.display())),
            (None, None) => self.has_seed_folders.then(|| "CLAUDE_CODE_PLUGIN_SEED_DIR is not supported".to_owned()),
        };
        let is_permitted =
            self.is_permitted(&source) && !entry.as_ref().is_some_and(|entry| self.is_forbidden_command(entry));
        let fault = fault.or_else(|| {
            let loss = format!("the plugin {id} may have lost guards: {}", loss.filter(|_| is_permitted)?);
            diagnostics.error(Code::MissingPlugin, &origin.place, &loss);
            Some(loss)
        });
        let standing = match (&root, &fault) {
            (None, None) => {
                diagnostics.warn(
                    Code::MissingPlugin,
                    &origin.place,
                    format!("the plugin {id} is enabled, but not installed"),
                );
                return None;
            }
            (None, Some(fault)) => Standing::Invalid(fault.clone()),
            _ if !is_permitted => Standing::Disabled("policy does not permit its marketplace or its source".into()),
            _ => Standing::Active,
        };
        let root = root.unwrap_or_else(|| self.root.join(id));
        Some(Candidate {
            root,
            name: Some(name.to_owned()),
            other_ids,
            lost_entry: fault,
            marketplace: marketplace.to_owned(),
            owner: origin.owner,
            entry: entry.map(|entry| entry.detach()),
            installed_version: installed_version.flatten(),
            standing,
        })
    }
}
