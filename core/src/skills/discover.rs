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

struct Content {
    real: PathBuf,
    text: Result<Arc<String>, String>,
}

pub(crate) struct File {
    name: String,
    path: PathBuf,
    /// The folder of a `SKILL.md`.
    folder: Option<PathBuf>,
    /// Its real path unless it is itself a link, if that is known without asking for each part of it.
    likely: Option<PathBuf>,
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
    Arc::new(if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text })
}

/// A link to any other file of the project would get it past the rules on reading.
fn is_meant_for_agents(real: &Path) -> bool {
    let mut folders = real.ancestors().zip(real.ancestors().skip(1));
    let is_home = |(own, parent): (&Path, &Path)| {
        ["skills", "commands", "agents"].iter().any(|name| own.ends_with(name))
            && (parent.ends_with(".claude") || parent.ends_with(".agents"))
    };
    real.ends_with("SKILL.md") || (real.extension().is_some_and(|end| end == "md") && folders.any(is_home))
}

impl File {
    fn command(name: String, path: PathBuf) -> Self {
        Self { name, path, folder: None, likely: None, content: OnceLock::new() }
    }

    fn skill(name: String, folder: PathBuf) -> Self {
        Self { folder: Some(folder.clone()), ..Self::command(name, folder.join("SKILL.md")) }
    }

    /// `untrusted_bytes` counts what has been read of a project that is not trusted.
    fn read(&self, from: &Folder, trust: Trust, limit: usize, untrusted_bytes: &AtomicUsize) -> Option<Content> {
        let own = self.path.symlink_metadata();
        let plain = self.likely.as_ref().zip(own.as_ref().ok().filter(|metadata| !metadata.is_symlink()));
        let real = plain.map_or_else(|| files::resolve(&self.path), |(likely, _)| likely.clone());
        if !trust.heeds(from.origin.owner) && !real.starts_with(&from.boundary) {
            let text = Err(format!("it lies outside the workspace, which is {trust}"));
            return own.is_ok().then_some(Content { real, text });
        }
        if !trust.heeds(from.origin.owner) && !is_meant_for_agents(&real) && own.is_ok() {
            return Some(Content {
                real,
                text: Err(format!("it is a link to another kind of file, and the workspace is {trust}")),
            });
        }
        if !trust.heeds(from.origin.owner) && own.is_ok() {
            let size =
                real.metadata().map_or(0, |own| own.len().min(limit as u64) as usize).max(limits::LEAST_SKILL_BYTES);
            if untrusted_bytes.fetch_add(size, Ordering::Relaxed) > limits::UNTRUSTED_SKILL_BYTES {
                let size = limits::UNTRUSTED_SKILL_BYTES >> 20;
                let text = Err(format!("the workspace is {trust}, and has more than {size} MiB of such files"));
                return Some(Content { real, text });
            }
        }
        let text = match plain {
            Some((_, metadata)) => files::read_described(&self.path, metadata, limit),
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
    seen: HashSet<PathBuf>,
    found: Vec<File>,
    diagnostics: &'a Diagnostics,
}

impl Walk<'_> {
    fn folder(&mut self, folder: &Path, prefix: &str) {
        if self.seen.insert(files::resolve(folder)) {
            entries(folder, self.diagnostics).into_iter().for_each(|(name, _)| self.entry(folder.join(name), prefix));
        }
    }

    fn entry(&mut self, path: PathBuf, prefix: &str) {
        let name = format!("{prefix}{}", files::file_name(&path));
        if !path.is_dir() {
            self.found.extend(name.strip_suffix(".md").map(|name| File::command(name.to_owned(), path)));
        } else if path.join("SKILL.md").is_file() {
            self.found.push(File::skill(name, path));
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
            let (entries, real) = (entries(path, diagnostics), std::cell::LazyCell::new(|| files::resolve(path)));
            let skill = |(name, is_link): (OsString, bool)| File {
                likely: (!is_link).then(|| real.join(&name).join("SKILL.md")),
                ..File::skill(name.to_string_lossy().into_owned(), path.join(name))
            };
            entries.into_iter().filter(|(name, _)| !name.eq_ignore_ascii_case("synced")).map(skill).collect()
        }
        Shape::Tree => {
            let mut walk = Walk { seen: HashSet::new(), found: Vec::new(), diagnostics };
            if path.is_file() {
                walk.entry(path.clone(), "")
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
        let parsed = parallel::chunks(&files, |chunk| {
            let parse = |&(from, file): &(&Folder, &File)| {
                let Content { real, text } =
                    file.content.get_or_init(|| file.read(from, trust, max_bytes, &untrusted_bytes)).as_ref()?;
                let origin = if file.path == Path::new("") {
                    from.origin.clone()
                } else {
                    from.origin.at(Place::of(&file.path))
                };
                let (own, fault) = (Diagnostics::default(), text.as_ref().err().map(String::as_str));
                fault.inspect(|cause| own.error(Code::InvalidFile, &origin.place, cause));
                let (folder, text) = (file.folder.as_deref(), text.clone().unwrap_or_default());
                Some((parse(Found { name: &file.name, folder, real, text, fault, origin, from }, &own), own))
            };
            chunk.iter().map(parse).collect::<Vec<_>>()
        });
        let mut seen = HashSet::with_capacity(files.len());
        let firsts = parsed.into_iter().flatten().zip(&files).filter_map(|(parsed, (_, file))| {
            let real = file.content.get()?.as_ref()?.real.as_os_str();
            let (item, own) = parsed.filter(|_| real.is_empty() || seen.insert(real))?;
            self.diagnostics.append(own);
            Some(item)
        });
        firsts.collect()
    }
}
