//! The settings files: where they are, which of them counts for what, and how to change one.

mod disk;
mod environment;
mod layout;
pub(crate) mod lint;
mod permissions;
mod restrictions;
mod sandbox;
mod save;

use std::path::{Path, PathBuf};

use serde_json::Value;

pub(crate) use disk::{Disk, Documents, Reread};
pub(crate) use environment::Environment;
pub(crate) use layout::{CONFIG_VARIABLE, Layout, PLUGINS_VARIABLE};
pub(crate) use permissions::PermissionSettings;
pub use sandbox::HostSandbox;
pub(crate) use save::save;

use crate::diagnostic::{Code, Diagnostics, Place};
use crate::document::{Document, Entry, Unreadable};
use crate::source::{Origin, Owner, Source, Trust};
use crate::{Error, ErrorKind, Result, files, limits};

#[rustfmt::skip]
const MANAGED_KEYS: &[&str] = &[
    "allowManagedHooksOnly", "allowManagedMcpServersOnly", "allowManagedPermissionRulesOnly", "allowedMarketplaces",
    "blockedMarketplaces", "disableCommandPluginSources", "disableSideloadFlags", "managedMcpServers",
    "strictKnownMarketplaces", "strictPluginOnlyCustomization",
];

pub(crate) struct SettingsFile {
    pub origin: Origin,
    pub document: Document,
}

/// Every settings file that was found, lowest rank first.
pub(crate) struct Settings<'a> {
    pub files: Vec<SettingsFile>,
    /// Files that may have held deny rules or guards.
    pub unreadable: Vec<Unreadable>,
    /// The first of them that may say `disableAllHooks`, with its owner.
    pub lost_switch: Option<(Owner, Unreadable)>,
    pub trust: Trust,
    pub diagnostics: &'a Diagnostics,
    pub disk: &'a Disk<'a>,
}

pub(crate) fn managed_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let drop_ins = folder.join("managed-settings.d");
    let listed = files::list(&drop_ins);
    let listed = listed.map_err(|error| {
        Error::new(ErrorKind::InvalidSettings, format!("{} cannot be read: {error}", drop_ins.display()))
    })?;
    let is_drop_in =
        |path: &PathBuf| path.extension().is_some_and(|end| end == "json") && !files::file_name(path).starts_with('.');
    Ok([folder.join("managed-settings.json")].into_iter().chain(listed.into_iter().filter(is_drop_in)).collect())
}

/// For a file that is not JSON, or not UTF-8: whether its bytes may switch `disableAllHooks` on.
fn may_disable_hooks(path: &Path) -> bool {
    if !path.metadata().is_ok_and(|own| own.is_file() && own.len() <= limits::JSON_FILE_BYTES as u64) {
        return true;
    }
    std::fs::read(path).map_or(true, |bytes| {
        let text = String::from_utf8_lossy(&bytes).replace('\0', "");
        text.split("disableAllHooks").skip(1).any(|rest| !rest.trim_start_matches(['"', ':', ' ']).starts_with("false"))
    })
}

impl<'a> Settings<'a> {
    /// `previous` is what the last load read. It stands in for a file that now seems half written.
    pub fn load(
        layout: &Layout,
        previous: &[SettingsFile],
        host: Option<&Value>,
        trust: Trust,
        diagnostics: &'a Diagnostics,
        disk: &'a Disk<'a>,
    ) -> Result<Self> {
        let mut settings =
            Self { files: Vec::new(), unreadable: Vec::new(), lost_switch: None, trust, diagnostics, disk };
        let last_good = |path: &Path| {
            previous.iter().map(|file| &file.document).find(|old| old.place == Place::of(path) && !old.is_blank())
        };
        let read = |path: &Path, owner| match disk.read(path, owner, diagnostics)? {
            Some(document) if document.is_blank() && last_good(path).is_some() => {
                let cause = "it has become empty; write {} if that is meant";
                diagnostics.error(Code::InvalidFile, &document.place, cause);
                Err(Unreadable { place: document.place, cause: cause.into() })
            }
            document => Ok(document),
        };
        for (source, path) in layout.settings_files() {
            let document = read(&path, source.into()).unwrap_or_else(|unreadable| {
                if trust.heeds(source.into()) && last_good(&path).is_none() && may_disable_hooks(&path) {
                    settings.lost_switch.get_or_insert((source.into(), unreadable.clone()));
                }
                settings.unreadable.push(unreadable);
                last_good(&path).cloned()
            });
            settings.add(source, document);
        }
        if let Some(file) = layout.severed_settings() {
            let cause = "its repository knows this worktree by another path; run `git worktree repair` here";
            let unreadable = Unreadable { place: Place::of(&file), cause: cause.into() };
            diagnostics.error(Code::InvalidFile, &unreadable.place, format!("the file is not read: {cause}"));
            settings.unreadable.push(unreadable);
        }
        settings.add(Source::Host, host.map(|value| Document::new(Place::default(), value.into())));
        let managed = match disk.reread.covers(&layout.managed.join("managed-settings.d"), Owner::Policy, true) {
            true => managed_files(&layout.managed)?,
            false => previous
                .iter()
                .filter(|file| file.origin.source == Source::Managed)
                .filter_map(|file| file.origin.place.file.as_deref().map(PathBuf::from))
                .collect(),
        };
        for path in managed {
            let document = read(&path, Owner::Policy).map_err(|error| Error::new(ErrorKind::InvalidSettings, error))?;
            settings.add(Source::Managed, document);
        }
        let locks = MANAGED_KEYS.iter().flat_map(|key| settings.everywhere(key));
        for (_, entry) in locks.filter(|(origin, _)| origin.owner != Owner::Policy) {
            entry.warn(Code::IgnoredSetting, "it counts only in managed settings");
        }
        Ok(settings)
    }

    fn add(&mut self, source: Source, document: Option<Document>) {
        self.files.extend(
            document.map(|document| SettingsFile { origin: Origin::new(source, document.place.clone()), document }),
        );
    }

    /// Any other JSON file of the configuration.
    pub fn read(&self, path: &Path, owner: Owner) -> Result<Option<Document>, Unreadable> {
        self.disk.read(path, owner, self.diagnostics)
    }

    pub fn roots(&self) -> impl DoubleEndedIterator<Item = (&Origin, Entry<'_>)> {
        self.files.iter().map(|file| (&file.origin, file.document.root(self.diagnostics)))
    }

    /// The value of a dotted key in every file, trusted or not: for what can only restrict.
    pub fn everywhere(&self, key: &'static str) -> impl DoubleEndedIterator<Item = (&Origin, Entry<'_>)> {
        self.roots().filter_map(move |(origin, root)| {
            Some((origin, key.split('.').try_fold(root, |entry, name| entry.get(name))?))
        })
    }

    /// The same with every repeat of the key, for what is switched on by any one of them.
    pub fn each(&self, key: &'static str) -> impl Iterator<Item = (&Origin, Entry<'_>)> {
        self.roots().flat_map(move |(origin, root)| {
            let entries = key
                .split('.')
                .fold(vec![root], |entries, name| entries.iter().flat_map(|entry| entry.all(name)).collect());
            entries.into_iter().map(move |entry| (origin, entry))
        })
    }

    /// As `everywhere`, without a workspace that is not trusted.
    pub fn heeded(&self, key: &'static str) -> impl DoubleEndedIterator<Item = (&Origin, Entry<'_>)> {
        self.everywhere(key).filter(|(origin, _)| self.trust.heeds(origin.owner))
    }

    pub fn managed(&self, key: &'static str) -> impl DoubleEndedIterator<Item = Entry<'_>> {
        self.everywhere(key).filter(|(origin, _)| origin.owner == Owner::Policy).map(|(_, entry)| entry)
    }

    /// A switch that only policy can set. A malformed value turns it on.
    pub fn lock(&self, key: &'static str) -> bool {
        self.managed(key).next_back().is_some_and(|entry| entry.expect_bool().unwrap_or(true))
    }

    /// Whether policy lets this kind of thing come only from plugins and itself.
    pub fn is_plugin_only(&self, kind: &str) -> bool {
        self.managed("strictPluginOnlyCustomization").any(|entry| match entry.items() {
            Some(_) => entry.expect_texts().contains(&kind),
            None => entry.expect_bool().unwrap_or(true),
        })
    }
}
