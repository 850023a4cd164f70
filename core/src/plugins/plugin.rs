//! One plugin: its manifest, and where its parts are.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{manifest, user_config};
use crate::bundle::Bundle;
use crate::diagnostic::{Code, Diagnostics, Place};
use crate::document::{Document, Entry, Unreadable};
use crate::files;
use crate::settings::Settings;
use crate::source::{Origin, Owner, Source, Standing};
use crate::wire::Object;

/// A folder that may be a plugin.
pub(super) struct Candidate {
    pub root: PathBuf,
    /// Its name in the marketplace.
    pub name: Option<String>,
    /// Its latest id, then those that its marketplace has renamed.
    pub other_ids: Vec<String>,
    pub lost_entry: Option<String>,
    pub marketplace: String,
    pub owner: Owner,
    /// Its marketplace entry, which can declare parts as a manifest does.
    pub entry: Option<Document>,
    pub installed_version: Option<String>,
    pub standing: Standing,
}

impl Candidate {
    pub fn in_place(root: PathBuf, marketplace: &str, owner: Owner) -> Self {
        Self {
            root,
            name: None,
            other_ids: Vec::new(),
            lost_entry: None,
            marketplace: marketplace.to_owned(),
            owner,
            entry: None,
            installed_version: None,
            standing: Standing::Active,
        }
    }
}

/// A part of a plugin that is JSON.
pub(crate) enum Declared {
    File(Document),
    /// Written in the manifest, without the wrapping key that a file has.
    Inline(Document),
    Unreadable(Unreadable),
}

#[derive(Debug)]
pub(crate) struct Plugin {
    /// `name@marketplace`.
    pub id: String,
    pub(super) other_ids: Vec<String>,
    /// Why its marketplace's entry, which may declare guards, cannot be read.
    pub lost_entry: Option<String>,
    pub name: String,
    pub version: String,
    pub origin: Origin,
    pub standing: Standing,
    pub bundle: Arc<Bundle>,
    /// The manifest and the marketplace entry.
    manifests: Vec<Document>,
    /// Its folder or manifest cannot be read, so there is no telling which hooks it has.
    pub is_unknown: bool,
    /// Its folder is the marketplace's, whose `skills/` it shares with other plugins.
    is_whole_marketplace: bool,
}

/// Parts of a plugin that we have no use for.
const UNSUPPORTED_FILES: &[&str] =
    &[".lsp.json", "mcp.json", "monitors", "output-styles", "plugin.json", "themes", "workflows"];

impl Plugin {
    pub(super) fn load(candidate: Candidate, plugins_root: &Path, settings: &Settings<'_>) -> Self {
        let Candidate {
            root,
            name: listed_name,
            other_ids,
            lost_entry,
            marketplace,
            owner,
            entry,
            installed_version,
            mut standing,
        } = candidate;
        let manifest = settings.read(&root.join(".claude-plugin/plugin.json"), owner);
        let (root, diagnostics) = (files::resolve(&root), settings.diagnostics);
        let unreadable = manifest.as_ref().err().cloned();
        let manifest = manifest.ok().flatten();
        let place = manifest.as_ref().map_or_else(|| Place::of(&root), |manifest| manifest.place.clone());
        let is_entry_whole = entry
            .as_ref()
            .and_then(|entry| entry.root(diagnostics).get("strict"))
            .is_some_and(|strict| strict.to_value() == false);
        let conflict =
            manifest.as_ref().filter(|own| is_entry_whole && manifest::declares_components(&own.root(diagnostics)));
        let conflict = conflict
            .map(|_| "its marketplace entry has \"strict\": false, so its manifest may declare no parts".to_owned());
        conflict.as_ref().inspect(|cause| diagnostics.error(Code::InvalidPlugin, &place, cause));
        let is_whole_marketplace = entry.as_ref().and_then(|entry| entry.root(diagnostics).get("source")?.spelled());
        let is_whole_marketplace = matches!(is_whole_marketplace.as_deref(), Some("." | "./"));

        let manifests: Vec<_> = manifest.into_iter().chain(entry).collect();
        let faults: Vec<_> =
            manifests.iter().filter_map(|manifest| manifest::fault(&manifest.root(diagnostics))).collect();
        let fault = unreadable.as_ref().map(ToString::to_string).or(conflict).or(faults.into_iter().next());
        if let Some(cause) = fault.filter(|_| standing.is_active()) {
            standing = Standing::Invalid(cause);
        }
        for path in UNSUPPORTED_FILES.iter().map(|name| root.join(name)).filter(|path| path.exists()) {
            diagnostics.warn(
                Code::Unsupported,
                &Place::of(&path),
                "this part of the plugin is not supported, and is not loaded",
            );
        }
        let text = |key| manifests.iter().find_map(|manifest| manifest.root(diagnostics).get(key)?.spelled());
        let name = text("name").or(listed_name.clone()).unwrap_or_else(|| files::file_name(&root));
        let id = format!("{}@{marketplace}", listed_name.as_ref().unwrap_or(&name));
        let data = plugins_root.join("data").join(id.replace(|c: char| !c.is_ascii_alphanumeric() && c != '_', "-"));
        let (options, unset) = user_config::load(&manifests, &id, settings);
        Self {
            id,
            other_ids,
            lost_entry,
            name,
            version: text("version").or(installed_version).unwrap_or_else(|| "unknown".into()),
            origin: Origin { source: Source::Plugin, owner, place },
            standing,
            is_unknown: unreadable.is_some() || !root.is_dir(),
            bundle: Arc::new(Bundle { root, data: Some(data), options, unset }),
            manifests,
            is_whole_marketplace,
        }
    }

    pub(super) fn declarations<'a>(&'a self, key: &str, diagnostics: &'a Diagnostics) -> Vec<Entry<'a>> {
        self.manifests
            .iter()
            .filter_map(|manifest| manifest.root(diagnostics).get(key))
            .flat_map(|entry| entry.one_or_many())
            .collect()
    }

    fn path(&self, entry: &Entry<'_>) -> Option<PathBuf> {
        let path = files::resolve(&self.bundle.root.join(entry.expect_text()?));
        let is_valid = path.starts_with(&self.bundle.root) && path.exists();
        if !is_valid {
            entry.error(Code::InvalidPlugin, "it does not exist, or lies outside the plugin");
        }
        is_valid.then_some(path)
    }

    fn paths(&self, key: &str, diagnostics: &Diagnostics) -> Vec<PathBuf> {
        self.declarations(key, diagnostics)
            .iter()
            .filter(|entry| !entry.is_map())
            .filter_map(|entry| self.path(entry))
            .collect()
    }

    /// Each is a folder of skills, or one skill's folder.
    pub fn skill_folders(&self, diagnostics: &Diagnostics) -> Vec<PathBuf> {
        let (root, declared) = (&self.bundle.root, self.paths("skills", diagnostics));
        let default = Some(root.join("skills"))
            .filter(|folder| folder.is_dir() && (declared.is_empty() || !self.is_whole_marketplace));
        let alone = (default.is_none() && declared.is_empty() && root.join("SKILL.md").exists()).then(|| root.clone());
        default.into_iter().chain(alone).chain(declared).collect()
    }

    /// For `commands` and `agents`, whose declaration replaces the folder of that name.
    pub fn trees(&self, key: &str, diagnostics: &Diagnostics) -> Vec<PathBuf> {
        if self.manifests.iter().all(|manifest| manifest.root(diagnostics).get(key).is_none()) {
            vec![self.bundle.root.join(key)]
        } else {
            self.paths(key, diagnostics)
        }
    }

    /// The commands that a manifest holds itself, by name.
    pub fn inline_commands(&self, diagnostics: &Diagnostics) -> Object {
        let declared = self.declarations("commands", diagnostics);
        let commands = declared.iter().filter_map(Entry::members).flatten().filter_map(|(name, command)| {
            let has_content = command.get("content").is_some_and(|content| content.text().is_some());
            if !has_content {
                command.error(Code::InvalidPlugin, "a command needs \"content\", as text");
            }
            has_content.then(|| (name.to_owned(), command.to_value()))
        });
        commands.collect()
    }

    /// The `default` file, then whatever the manifests name or hold under `key`. A file named twice is read once.
    pub fn documents(&self, key: &str, default: &str, settings: &Settings<'_>) -> Vec<Declared> {
        let diagnostics = settings.diagnostics;
        let (inline, named): (Vec<_>, Vec<_>) =
            self.declarations(key, diagnostics).into_iter().partition(Entry::is_map);
        let mut paths = vec![self.bundle.root.join(default)];
        let mut declared = Vec::new();
        for entry in named {
            match self.path(&entry) {
                Some(path) if !paths.contains(&path) && path != files::resolve(&paths[0]) => paths.push(path),
                Some(_) => {}
                None => declared.push(Declared::Unreadable(Unreadable {
                    place: entry.place(),
                    cause: format!("its {key} cannot be found"),
                })),
            }
        }
        let read = |path: &PathBuf| {
            settings
                .read(path, self.origin.owner)
                .map_or_else(|fault| Some(Declared::Unreadable(fault)), |file| file.map(Declared::File))
        };
        declared
            .extend(paths.iter().filter_map(read).chain(inline.iter().map(|entry| Declared::Inline(entry.detach()))));
        declared
    }
}
