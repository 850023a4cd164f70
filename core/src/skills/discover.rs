//! Finds the Markdown files in a list of folders, and reads them in parallel.

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use super::{Folder, Shape};
use crate::diagnostic::{Code, Diagnostics, Place};
use crate::settings::Reread;
use crate::source::{Origin, Trust};
use crate::{files, limits, parallel};

const SKILL_FILE: &str = "SKILL.md";

struct Content {
    real: PathBuf,
    text: Result<Arc<String>, String>,
}

pub(crate) struct File {
    name: String,
    path: PathBuf,
    /// The folder of a `SKILL.md`.
    folder: Option<PathBuf>,
    /// The real path of the folder that lists it or its own folder, unless that entry is a link.
    listed_in: Option<Arc<Path>>,
    /// `None` if there is no such file.
    content: OnceLock<Option<Content>>,
}

/// What each folder held, for a later load to use in place of the disk.
pub(crate) type Shelves = HashMap<PathBuf, Arc<[File]>>;

/// A file as it was read.
pub(super) struct Found<'a> {
    pub name: &'a str,
    pub folder: Option<&'a Path>,
    /// Empty for what was not given as a file.
    pub real: &'a Path,
    /// Empty if there is a `fault`.
    pub text: Arc<String>,
    pub fault: Option<&'a str>,
    pub origin: Origin,
    pub from: &'a Folder,
}

fn with_plain_newlines(text: String) -> Arc<String> {
    Arc::new(if memchr::memchr(b'\r', text.as_bytes()).is_some() {
        text.replace("\r\n", "\n").replace('\r', "\n")
    } else {
        text
    })
}

/// A link to any other file of the project would get it past the rules on reading.
fn is_meant_for_agents(real: &Path) -> bool {
    let mut folders = real.ancestors().zip(real.ancestors().skip(1));
    let is_home = |(own, parent): (&Path, &Path)| {
        ["skills", "commands", "agents"].iter().any(|name| own.ends_with(name))
            && (parent.ends_with(".claude") || parent.ends_with(".agents"))
    };
    real.ends_with(SKILL_FILE) || (real.extension().is_some_and(|end| end == "md") && folders.any(is_home))
}

impl File {
    fn command(name: String, path: PathBuf) -> Self {
        Self { name, path, folder: None, listed_in: None, content: OnceLock::new() }
    }

    fn skill(name: String, folder: PathBuf) -> Self {
        let path = files::join(&folder, [SKILL_FILE.as_ref()]);
        Self { folder: Some(folder), ..Self::command(name, path) }
    }

    /// With its size and real path, if no link is in the way. It saves asking about each part of the path.
    fn open_plain(&self) -> Option<((std::fs::File, u64), PathBuf)> {
        let parent = self.listed_in.as_ref()?;
        let real = match &self.folder {
            Some(folder) => files::join(parent, [folder.file_name()?, SKILL_FILE.as_ref()]),
            None => files::join(parent, [self.path.file_name()?]),
        };
        Some((files::open_plain(&real)?, real))
    }

    /// `untrusted_bytes` counts what has been read of a project that is not trusted.
    fn read(&self, from: &Folder, trust: Trust, limit: usize, untrusted_bytes: &AtomicUsize) -> Option<Content> {
        let (plain, real) = self.open_plain().unzip();
        let real = real.unwrap_or_else(|| files::resolve(&self.path));
        let exists = plain.is_some() || self.path.symlink_metadata().is_ok();
        if !trust.heeds(from.origin.owner) && !real.starts_with(&from.boundary) {
            let text = Err(format!("it lies outside the workspace, which is {trust}"));
            return exists.then_some(Content { real, text });
        }
        if !trust.heeds(from.origin.owner) && !is_meant_for_agents(&real) && exists {
            return Some(Content {
                real,
                text: Err(format!("it is a link to another kind of file, and the workspace is {trust}")),
            });
        }
        if !trust.heeds(from.origin.owner) && exists {
            let size = plain.as_ref().map_or_else(|| real.metadata().map_or(0, |own| own.len()), |(_, size)| *size);
            let size = (size.min(limit as u64) as usize).max(limits::LEAST_SKILL_BYTES);
            if untrusted_bytes.fetch_add(size, Ordering::Relaxed) > limits::UNTRUSTED_SKILL_BYTES {
                let size = limits::UNTRUSTED_SKILL_BYTES >> 20;
                let text = Err(format!("the workspace is {trust}, and has more than {size} MiB of such files"));
                return Some(Content { real, text });
            }
        }
        let text = match plain {
            Some((file, size)) => files::read_opened(file, size, limit),
            None if self.folder.as_ref().is_some_and(|folder| folder.is_symlink() && !folder.exists()) => {
                Err(std::io::Error::other("its folder is a broken link"))
            }
            None => files::read_text(&self.path, limit).transpose()?,
        };
        let text = text.map(with_plain_newlines).map_err(|error| format!("the file cannot be read: {error}"));
        Some(Content { real, text })
    }
}

fn entries(path: &Path, diagnostics: &Diagnostics) -> Vec<(OsString, bool)> {
    files::entries(path).unwrap_or_else(|error| {
        diagnostics.error(Code::InvalidFile, &Place::of(path), format!("the folder cannot be read: {error}"));
        Vec::new()
    })
}

/// Finds `*.md` at any depth. Subfolders become parts of the name.
struct Walk<'a> {
    seen: HashSet<Arc<Path>>,
    found: Vec<File>,
    diagnostics: &'a Diagnostics,
}

impl Walk<'_> {
    fn folder(&mut self, folder: &Path, prefix: &str) {
        let entries = entries(folder, self.diagnostics);
        let Some(real) = (!entries.is_empty()).then(|| Arc::from(files::resolve(folder))) else { return };
        if self.seen.insert(Arc::clone(&real)) {
            for (name, is_link) in entries {
                self.entry(folder.join(name), prefix, (!is_link).then(|| real.clone()));
            }
        }
    }

    fn entry(&mut self, path: PathBuf, prefix: &str, listed_in: Option<Arc<Path>>) {
        let name = format!("{prefix}{}", files::file_name(&path));
        if !path.is_dir() {
            let command = |name: &str| File { listed_in, ..File::command(name.to_owned(), path) };
            self.found.extend(name.strip_suffix(".md").map(command));
        } else if path.join(SKILL_FILE).is_file() {
            self.found.push(File { listed_in, ..File::skill(name, path) });
        } else if prefix.matches(':').count() >= limits::COMMAND_DEPTH || self.seen.len() >= limits::COMMAND_FOLDERS {
            self.diagnostics.error(
                Code::InvalidFile,
                &Place::of(&path),
                "it is skipped: there are too many folders, or they are too deep",
            );
        } else if !path.ends_with(".git") && !path.ends_with("node_modules") {
            self.folder(&path, &format!("{name}:"));
        }
    }
}

fn list(folder: &Folder, diagnostics: &Diagnostics) -> Vec<File> {
    let path = &folder.path;
    match &folder.shape {
        Shape::Skill => vec![File::skill(files::file_name(path), path.clone())],
        Shape::Skills => {
            let mut entries = entries(path, diagnostics);
            entries.retain(|(name, _)| !name.eq_ignore_ascii_case("synced"));
            let real = std::cell::LazyCell::new(|| Arc::<Path>::from(files::resolve(path)));
            let skill = |(name, is_link): (OsString, bool)| File {
                listed_in: (!is_link).then(|| real.clone()),
                ..File::skill(name.to_string_lossy().into_owned(), files::join(path, [&name]))
            };
            entries.into_iter().map(skill).collect()
        }
        Shape::Tree => {
            let mut walk = Walk { seen: HashSet::new(), found: Vec::new(), diagnostics };
            if path.is_file() {
                walk.entry(path.clone(), "", None)
            } else {
                walk.folder(path, "")
            }
            walk.found
        }
        Shape::Given(given) => {
            let file = |given: &super::BundledSkill| {
                let text = Ok(with_plain_newlines(given.text.trim_start_matches('\u{feff}').to_owned()));
                let content = Some(Content { real: PathBuf::new(), text }).into();
                File { folder: given.folder.clone(), content, ..File::command(given.name.clone(), PathBuf::new()) }
            };
            given.iter().map(file).collect()
        }
    }
}

/// One load's reading of Markdown files.
pub(crate) struct Scan<'a> {
    pub trust: Trust,
    pub max_bytes: usize,
    pub earlier: &'a Shelves,
    pub reread: Reread<'a>,
    pub diagnostics: &'a Diagnostics,
    pub shelves: Shelves,
}

impl Scan<'_> {
    fn shelf(&mut self, folder: &Folder) -> Arc<[File]> {
        let earlier = self.earlier.get(&folder.path);
        let shelf = match earlier {
            _ if matches!(folder.shape, Shape::Given(_)) => return list(folder, self.diagnostics).into(),
            _ if self.reread.covers(&folder.path, folder.origin.owner, earlier.is_some()) => {
                list(folder, self.diagnostics).into()
            }
            Some(earlier) => earlier.clone(),
            None => return Arc::default(),
        };
        self.shelves.insert(folder.path.clone(), shelf.clone());
        shelf
    }

    /// In the order of `folders`, then by name. A file that is reached twice counts the first time.
    pub(super) fn load<T: Send>(
        &mut self,
        mut folders: Vec<Folder>,
        parse: impl Fn(Found<'_>, &Diagnostics) -> T + Sync,
    ) -> Vec<T> {
        let (trust, max_bytes, untrusted_bytes) = (self.trust, self.max_bytes, AtomicUsize::new(0));
        // A workspace that is not trusted shadows nothing.
        folders.sort_by_key(|folder| !trust.heeds(folder.origin.owner));
        let shelves: Vec<_> = folders.iter().map(|folder| (folder, self.shelf(folder))).collect();
        let files: Vec<_> =
            shelves.iter().flat_map(|(from, shelf)| shelf.iter().map(move |file| (*from, file))).collect();
        let parsed = parallel::filter_map(&files, |&(from, file)| {
            let Content { real, text } =
                file.content.get_or_init(|| file.read(from, trust, max_bytes, &untrusted_bytes)).as_ref()?;
            let is_given = file.path.as_os_str().is_empty();
            let origin = if is_given { from.origin.clone() } else { from.origin.at(Place::of(&file.path)) };
            let (own, fault) = (Diagnostics::default(), text.as_ref().err().map(String::as_str));
            fault.inspect(|cause| own.error(Code::InvalidFile, &origin.place, cause));
            let (folder, text) = (file.folder.as_deref(), text.clone().unwrap_or_default());
            let item = parse(Found { name: &file.name, folder, real, text, fault, origin, from }, &own);
            Some((item, real.as_os_str(), own))
        });
        let (mut firsts, mut seen) = (Vec::with_capacity(files.len()), HashSet::with_capacity(files.len()));
        for (item, real, own) in parsed {
            if real.is_empty() || seen.insert(real) {
                self.diagnostics.append(own);
                firsts.push(item);
            }
        }
        firsts
    }
}
