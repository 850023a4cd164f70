//! What a line makes while it runs. The disk does not show that yet when we look at it.

use std::path::{Path, PathBuf};
use std::ptr;

use crate::effect::{Effect, FileEffect, Unknown};
use crate::paths::{self, Access, Location, Reach};
use crate::shell::{FileUse, Impact, SimpleCommand, base_name};
use crate::{Lowered, operands};

/// The paths that the line is known to write or remove.
#[derive(Default)]
pub(crate) struct Writes {
    paths: Vec<PathBuf>,
    /// The position of the first command that may make files whose names the line does not show.
    first_unnamed: Option<usize>,
    /// The first command that moves or copies a folder, or changes files in other ways that its operands do not tell.
    first_reshaping: Option<usize>,
}

fn writes<'c>(call: &'c Lowered<'_>) -> &'c Writes {
    call.writes.get_or_init(|| {
        let (mut found, mut commands) = (Writes::default(), 0_usize);
        for effect in &call.effects {
            let (is_unnamed, reshapes) = match effect {
                Effect::Run(run) => {
                    commands += usize::from(run.command.is_some());
                    let impact = run.command.map(|command| command.impact);
                    (impact == Some(Impact::Other), impact == Some(Impact::ChangesFiles))
                }
                Effect::File(FileEffect { access: Access::Write, location, .. }) => {
                    found.paths.extend(location.forms().map(Path::to_owned));
                    (false, false)
                }
                Effect::File(FileEffect { location, reach, .. }) if **reach != Reach::Itself => {
                    let command = commands.checked_sub(1).and_then(|at| call.commands().get(at));
                    let is_copied = command.is_some_and(|command| command.impact == Impact::Edits);
                    (false, is_copied && !location.real.iter().all(|real| call.policy.anchors.is_file(real)))
                }
                Effect::Unknown(Unknown::Path(file)) => (false, file.access == Access::Write),
                _ => (false, false),
            };
            let position = commands.saturating_sub(1);
            found.first_unnamed = found.first_unnamed.or((is_unnamed || reshapes).then_some(position));
            found.first_reshaping = found.first_reshaping.or(reshapes.then_some(position));
        }
        found.paths.sort_unstable();
        found.paths.dedup();
        found
    })
}

/// Returns whether the command at `position` may run before `command` does.
fn may_precede(call: &Lowered<'_>, position: Option<usize>, command: &SimpleCommand) -> bool {
    let own = (ptr::from_ref(command).addr() - call.commands().as_ptr().addr()) / size_of::<SimpleCommand>();
    position.is_some_and(|position| position < own.max(command.overlaps_until))
}

/// Returns a path that the line makes, and whose name passes `test`.
pub(crate) fn name_among<'c>(call: &'c Lowered<'_>, test: impl Fn(&str) -> bool) -> Option<&'c Path> {
    let mut made = writes(call).paths.iter().flat_map(|path| path.ancestors());
    made.find(|path| test(&paths::file_name(path)) && call.policy.anchors.files.kind(path).is_none())
}

/// Returns whether the line writes or removes `path`, or a folder above it.
pub(crate) fn is_written(call: &Lowered<'_>, path: &Path) -> bool {
    let written = &writes(call).paths;
    paths::normalize(path).ancestors().any(|own| written.binary_search_by(|other| other.as_path().cmp(own)).is_ok())
}

pub(crate) fn changes_ignore_files(call: &Lowered<'_>) -> bool {
    let is_ignore_file = |name: &str| matches!(name, ".gitignore" | ".ignore" | ".rgignore" | ".git");
    writes(call).paths.iter().any(|path| is_ignore_file(&paths::fold_text(&paths::file_name(path))))
}

/// Returns whether another folder may stand at `folder`, or above it, by the time that `command` runs.
pub(crate) fn may_replace(call: &Lowered<'_>, command: &SimpleCommand, folder: &Path) -> bool {
    let is_copied_to = |file: &FileUse| !file.sources.is_empty();
    is_written(call, folder)
        || (may_precede(call, writes(call).first_reshaping, command)
            && call.commands().iter().any(|other| other.files.iter().any(is_copied_to)))
}

/// Returns whether the line may make a file whose name reads as an option, before `command` expands its globs.
pub(crate) fn may_make_option(call: &Lowered<'_>, command: &SimpleCommand) -> bool {
    may_precede(call, writes(call).first_unnamed, command) || name_among(call, |name| name.starts_with('-')).is_some()
}

/// Returns whether the line may put files of any name into a folder before `command` searches it.
pub(crate) fn may_reshape(call: &Lowered<'_>, command: &SimpleCommand) -> bool {
    may_precede(call, writes(call).first_reshaping, command)
}

/// A link that the line makes, moves or copies.
pub(crate) struct Link<'a> {
    pub path: PathBuf,
    /// `None` if it is known only at run time.
    pub target: Option<PathBuf>,
    maker: &'a SimpleCommand,
}

impl Link<'_> {
    /// Returns whether a use of a file may go through the link. The command that makes it does not.
    pub fn bears_on(&self, file: &FileUse) -> bool {
        !self.maker.files.as_ptr_range().contains(&ptr::from_ref(file))
    }
}

/// Returns the links that `command` makes.
pub(crate) fn links<'a>(call: &Lowered<'_>, command: &'a SimpleCommand) -> Vec<Link<'a>> {
    let (anchors, mut found) = (call.policy.anchors, Vec::new());
    let real = |path: &Path| anchors.files.resolve(path);
    let in_real_folder = |path: &Path| Some(real(path.parent()?).join(path.file_name()?));
    let mut add = |destination: &Path, name: &Path, target: &dyn Fn(&Path) -> Option<PathBuf>| {
        let inside = name.file_name().map(|name| destination.join(name));
        let itself = (!anchors.is_folder(destination) || real(destination) != destination).then(|| destination.into());
        for path in inside.into_iter().chain(itself).filter_map(|path| in_real_folder(&path)) {
            found.push(Link { target: target(&path), path, maker: command });
        }
    };
    for file in command.files.iter().filter(|file| !file.sources.is_empty()) {
        let sources = file.sources.iter().flat_map(|word| operands::paths_of(call, word, file)).flatten();
        for source in sources.filter(|source| in_real_folder(source).is_some_and(|own| own != real(source))) {
            for destination in operands::paths_of(call, &file.word, file).into_iter().flatten() {
                add(&destination, &source, &|_| Some(real(&source)));
            }
        }
    }
    let words = command.programs.last().map_or(&[][..], |&start| &command.words[start..]);
    if let [program, arguments @ ..] = words
        && matches!(base_name(&program.text), "ln" | "link")
    {
        let named: Vec<_> = arguments.iter().filter(|word| !word.text.starts_with('-')).collect();
        for directory in command.directories.iter().flat_map(|all| all.iter()) {
            let (sources, destination) = match &named[..] {
                [sources @ .., last] if !sources.is_empty() => (sources, last.path(directory, &anchors.home)),
                sources => (sources, directory.clone()),
            };
            for source in sources {
                let from = |folder: &Path| source.fixed().map(|_| source.path(folder, &anchors.home));
                let name = Path::new(&source.text);
                // A symbolic link is relative to its own folder, unless `-r` is given.
                add(&destination, name, &|link| from(link.parent()?));
                add(&destination, name, &|_| from(directory));
            }
        }
    }
    found.dedup_by(|later, earlier| (&later.path, &later.target) == (&earlier.path, &earlier.target));
    found
}

/// Returns the other paths that `path` leads to once the line has made its links, or `None` if they cannot be told.
pub(crate) fn through_links(call: &Lowered<'_>, path: &Path, file: &FileUse) -> Option<Vec<PathBuf>> {
    let mut found = vec![path.to_owned()];
    // A link may lead through one that was made before it, or after it.
    for link in call.links.iter().rev().chain(&call.links).filter(|link| link.bears_on(file)) {
        call.budget.spend(found.len())?;
        for index in 0..found.len() {
            let Location { real, .. } = call.policy.anchors.locate(&found[index]);
            let forms = [vec![found[index].clone()], real].concat();
            let Some(rest) = forms.iter().find_map(|form| form.strip_prefix(&link.path).ok()) else { continue };
            let target = link.target.as_ref();
            let path = match rest.as_os_str().is_empty() {
                true if file.is_removal => continue,
                true => target?.clone(),
                false => target?.join(rest),
            };
            if !found.contains(&path) {
                found.push(path);
            }
        }
    }
    Some(found.split_off(1))
}
