//! One plugin: its manifest, and where its parts are.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::bundle::{Bundle, UserOption};
use crate::diagnostic::{Diagnostics, Place};
use crate::document::{Document, Entry, Unreadable};
use crate::settings::Settings;
use crate::source::{Origin, Owner, Source, Standing};
use crate::{files, wire};

/// A folder that may be a plugin.
pub(super) struct Candidate {
    pub root: PathBuf,
    /// Its name in the marketplace.
    pub name: Option<String>,
    pub marketplace: String,
    pub owner: Owner,
    /// Its marketplace entry, which can declare parts as a manifest does.
    pub entry: Option<Document>,
    pub standing: Standing,
}

impl Candidate {
    pub fn in_place(root: PathBuf, marketplace: &str, owner: Owner) -> Self {
        Self { root, name: None, marketplace: marketplace.to_owned(), owner, entry: None, standing: Standing::Active }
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
    pub name: String,
    pub version: Option<String>,
    pub origin: Origin,
    pub standing: Standing,
    pub bundle: Arc<Bundle>,
    /// The manifest and the marketplace entry.
    manifests: Vec<Document>,
}

fn user_options(manifests: &[Document], id: &str, settings: &Settings<'_>) -> Vec<UserOption> {
    let configs = settings.everywhere("pluginConfigs").filter(|(origin, _)| origin.owner != Owner::Workspace);
    let stored: Vec<_> = configs.filter_map(|(_, configs)| configs.get(id)?.get("options")).collect();
    let declared = manifests
        .iter()
        .filter_map(|manifest| manifest.root(settings.diagnostics).get("userConfig")?.expect_members())
        .flatten();
    declared
        .filter_map(|(key, declaration)| {
            let stored = stored.iter().rev().find_map(|options| options.get(key));
            let is_stored = stored.is_some();
            let values: Vec<_> = stored
                .or_else(|| declaration.get("default"))?
                .one_or_many()
                .iter()
                .map(|value| wire::spell(&value.to_value()))
                .collect();
            let is_sensitive = declaration.get("sensitive").is_some_and(|flag| flag.to_value() != false);
            Some(UserOption { key: key.to_owned(), value: values.join(","), is_stored, is_sensitive })
        })
        .collect()
}

impl Plugin {
    pub(super) fn load(candidate: Candidate, plugins_root: &Path, settings: &Settings<'_>) -> Self {
        let Candidate { root, name: listed_name, marketplace, owner, entry, mut standing } = candidate;
        let (root, diagnostics) = (files::resolve(&root), settings.diagnostics);
        let manifest =
            Document::read(&root.join(".claude-plugin/plugin.json"), diagnostics).unwrap_or_else(|unreadable| {
                standing = Standing::Invalid(unreadable.to_string());
                None
            });
        let place = manifest.as_ref().map_or_else(|| Place::of(&root), |manifest| manifest.place.clone());
        let manifests: Vec<_> = manifest.into_iter().chain(entry).collect();
        let text = |key| manifests.iter().find_map(|manifest| manifest.root(diagnostics).get(key)?.spelled());
        let name = text("name").or(listed_name.clone()).unwrap_or_else(|| files::file_name(&root));
        let id = format!("{}@{marketplace}", listed_name.as_ref().unwrap_or(&name));
        let data = plugins_root.join("data").join(id.replace(|c: char| !c.is_ascii_alphanumeric() && c != '_', "-"));
        let bundle = Arc::new(Bundle { root, data: Some(data), options: user_options(&manifests, &id, settings) });
        Self {
            id,
            name,
            version: text("version"),
            origin: Origin { source: Source::Plugin, owner, place },
            standing,
            bundle,
            manifests,
        }
    }

    fn declarations<'a>(&'a self, key: &str, diagnostics: &'a Diagnostics) -> Vec<Entry<'a>> {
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
            entry.error("it does not exist, or lies outside the plugin");
        }
        is_valid.then_some(path)
    }

    fn paths(&self, key: &str, diagnostics: &Diagnostics) -> Vec<PathBuf> {
        self.declarations(key, diagnostics).iter().filter_map(|entry| self.path(entry)).collect()
    }

    /// Each is a folder of skills, or one skill's folder.
    pub fn skill_folders(&self, diagnostics: &Diagnostics) -> Vec<PathBuf> {
        let (root, declared) = (&self.bundle.root, self.paths("skills", diagnostics));
        let default = Some(root.join("skills")).filter(|folder| folder.is_dir());
        let alone = (default.is_none() && declared.is_empty() && root.join("SKILL.md").exists()).then(|| root.clone());
        default.into_iter().chain(alone).chain(declared).collect()
    }

    pub fn command_paths(&self, diagnostics: &Diagnostics) -> Vec<PathBuf> {
        if self.declarations("commands", diagnostics).is_empty() {
            vec![self.bundle.root.join("commands")]
        } else {
            self.paths("commands", diagnostics)
        }
    }

    /// The `default` file, then whatever the manifests name or hold under `key`. A file named twice is read once.
    pub fn documents(&self, key: &str, default: &str, diagnostics: &Diagnostics) -> Vec<Declared> {
        let (inline, named): (Vec<_>, Vec<_>) =
            self.declarations(key, diagnostics).into_iter().partition(Entry::is_map);
        let mut paths = vec![files::resolve(&self.bundle.root.join(default))];
        let mut declared = Vec::new();
        for entry in named {
            match self.path(&entry) {
                Some(path) if !paths.contains(&path) => paths.push(path),
                Some(_) => {}
                None => declared.push(Declared::Unreadable(Unreadable {
                    place: entry.place(),
                    cause: format!("its {key} cannot be found"),
                })),
            }
        }
        let read = |path: &PathBuf| {
            Document::read(path, diagnostics)
                .map_or_else(|fault| Some(Declared::Unreadable(fault)), |file| file.map(Declared::File))
        };
        declared
            .extend(paths.iter().filter_map(read).chain(inline.iter().map(|entry| Declared::Inline(entry.detach()))));
        declared
    }
}
