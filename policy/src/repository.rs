//! The repository that git runs in: whether its configuration is the project's, and which of its files git prints.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::paths::{self, Access, Location, Reach};
use crate::reach::{IgnoreFiles, NameGlob, Ripgrep, Tracked};
use crate::scan::{self, Concern, Scan};
use crate::shell::{FileUse, SimpleCommand};
use crate::{Lowered, made, matcher};

/// Returns whether git would use the project's own repository. Trust in a project says nothing of a repository within
/// it or beside it, nor of a `config` among its unprotected files.
pub(crate) fn is_own(call: &Lowered<'_>, command: &SimpleCommand) -> bool {
    let anchors = call.policy.anchors;
    let has = |folder: &Path, name| anchors.files.kind(&folder.join(name)).is_some();
    let is_git_dir = |folder: &Path| has(folder, "HEAD") && (has(folder, "objects") || has(folder, "commondir"));
    let leads_to_own = |real: &PathBuf| {
        let mut below = real.ancestors().take_while(|folder| *folder != anchors.start);
        // Git looks no further than the first of these.
        let mut above = anchors.start.ancestors().filter(|folder| has(folder, ".git") || is_git_dir(folder));
        real.starts_with(&anchors.start)
            && (*real == anchors.start || (anchors.is_folder(real) && !made::may_replace(call, command, real)))
            && !below.any(|folder| has(folder, ".git") || has(folder, "HEAD"))
            && !above.next().is_some_and(is_git_dir)
    };
    let runs_in_own = |file: &FileUse| {
        let is_own = |directory: &PathBuf| anchors.locate(directory).real.iter().all(leads_to_own);
        file.directories.as_ref().is_some_and(|all| all.iter().all(is_own))
    };
    command.files.iter().filter(|file| matches!(file.reach, Reach::Tracked(_))).all(runs_in_own)
        && made::name_among(call, |name| name.eq_ignore_ascii_case("HEAD")).is_none()
}

/// Returns a restricted file that git may print when it runs in `location`.
pub(crate) fn scan(call: &Lowered<'_>, location: &Location, tracked: &Tracked) -> Scan {
    let mut rules = call.policy.rules.iter().flat_map(|set| set.restrictions());
    if *tracked == Tracked::default() || !rules.any(|rule| matcher::path_pattern(rule, call, Access::Read).is_some()) {
        return Scan::Clear;
    }
    first_finding(location.real.iter().map(|directory| scan_from(call, directory, tracked)))
}

fn first_finding(mut scans: impl Iterator<Item = Scan>) -> Scan {
    scans.find(|scan| *scan != Scan::Clear).unwrap_or(Scan::Clear)
}

fn scan_from(call: &Lowered<'_>, directory: &Path, tracked: &Tracked) -> Scan {
    let anchors = call.policy.anchors;
    let root = directory.ancestors().find(|folder| anchors.files.kind(&folder.join(".git")).is_some());
    let on_disk = |path: &Path, reach: &Reach| {
        scan::scan(call, (&anchors.locate(path), reach, Access::Read), Concern::Restricted)
    };
    let compared = || tracked.compared.iter().map(|path| directory.join(path));
    let is_outside = |path: PathBuf| root.is_none_or(|root| !anchors.files.resolve(&path).starts_with(root));
    if compared().all(|path| anchors.files.kind(&path).is_some() || made::is_written(call, &path))
        && compared().any(is_outside)
    {
        let found = first_finding(compared().map(|path| on_disk(&path, &Reach::Tree)));
        if found != Scan::Clear {
            return found;
        }
    }
    let Some(root) = root else { return Scan::Clear };

    let is_path = |operand: &&String| {
        let path = directory.join(operand);
        operand.contains('*') || (anchors.files.kind(&path).is_some() && !made::is_written(call, &path))
    };
    let pathspecs = tracked.pathspecs.iter().chain(tracked.revisions_or_paths.iter().filter(is_path));
    let pathspecs: Option<Vec<_>> = pathspecs.map(|text| Pathspec::new(call, text, directory, root)).collect();
    let (excluded, included): (Vec<_>, Vec<_>) = pathspecs.into_iter().flatten().partition(|own| own.excludes);
    let base_of = |blob: &str| if blob.starts_with("./") || blob.starts_with("../") { directory } else { root };
    let blobs: Vec<_> = tracked.blobs.iter().map(|blob| paths::normalize(&base_of(blob).join(blob))).collect();
    let is_printed = |path: &Path, hash: &[u8]| {
        let is_covered = (included.is_empty() || included.iter().any(|own| own.covers(path) != Some(false)))
            && !excluded.iter().any(|own| own.covers(path) == Some(true));
        (tracked.prints_files && is_covered)
            || blobs.iter().any(|blob| path.starts_with(blob))
            || tracked.hashes.iter().any(|start| abbreviates(start, hash))
    };
    let mut found = None;
    let is_finished = anchors.files.tracked(root, &mut |path, hash| {
        if found.is_none() && is_printed(path, hash) && scan::is_restricted(call, Access::Read, path) {
            found = Some(path.to_owned());
        }
    });
    match (found, staged_by_line(call)) {
        (Some(path), _) => Scan::Found(path),
        _ if !is_finished => Scan::Unfinished,
        (_, Some(ignore_files)) if tracked.prints_files => {
            on_disk(root, &Reach::Ripgrep(Arc::new(Ripgrep { ignore_files, ..Ripgrep::default() })))
        }
        _ => Scan::Clear,
    }
}

/// If the line may add files that it does not name to the index, returns the ignore files that hold it back.
fn staged_by_line(call: &Lowered<'_>) -> Option<IgnoreFiles> {
    let anchors = call.policy.anchors;
    let staged = |command: &SimpleCommand| {
        let at = command.words.iter().position(|word| matches!(&*word.text, "add" | "stage"))?;
        let (options, operands): (Vec<_>, Vec<_>) =
            command.words[at + 1..].iter().partition(|word| word.text.starts_with('-'));
        let is_file = |path: &str| anchors.is_file(&call.action.cwd.join(path));
        let names_each = !operands.is_empty() && operands.iter().all(|word| word.fixed().is_some_and(is_file));
        (!names_each).then(|| options.iter().any(|word| word.text.contains('f')))
    };
    let is_forced = call.commands().iter().filter(|command| command.uses_git).filter_map(staged).max()?;
    Some(if is_forced { IgnoreFiles::None } else { IgnoreFiles::Git })
}

fn abbreviates(digits: &str, hash: &[u8]) -> bool {
    let nibbles = hash.iter().flat_map(|byte| [byte >> 4, byte & 15]);
    digits.chars().zip(nibbles).all(|(digit, nibble)| digit.to_digit(16) == Some(nibble.into()))
}

/// A path or a glob that limits a command to some files.
struct Pathspec {
    path: PathBuf,
    glob: Option<NameGlob>,
    excludes: bool,
}

impl Pathspec {
    /// Returns `None` for one that may cover anything.
    fn new(call: &Lowered<'_>, text: &str, directory: &Path, root: &Path) -> Option<Self> {
        let excluded = [":!", ":^", ":(exclude)"].into_iter().find_map(|magic| text.strip_prefix(magic));
        let (base, rest) = text.strip_prefix(":/").map_or((directory, excluded.unwrap_or(text)), |rest| (root, rest));
        let has_more_magic = rest.starts_with(':') || (rest != text && rest.starts_with(['/', '!', '^']));
        let path = paths::normalize(&base.join(rest));
        // Git follows the links in an absolute path as far as the root.
        let is_direct = !Path::new(rest).has_root() || call.policy.anchors.files.resolve(&path) == path;
        let glob = rest.contains(['*', '?', '[', '\\']).then(|| NameGlob::new(&path.to_string_lossy(), false));
        (!has_more_magic && is_direct && path.starts_with(root)).then_some(Self {
            path,
            glob,
            excludes: excluded.is_some(),
        })
    }

    fn covers(&self, path: &Path) -> Option<bool> {
        match &self.glob {
            _ if path.starts_with(&self.path) => Some(true),
            Some(glob) => glob.matches(&path.to_string_lossy()),
            None => Some(!self.excludes && paths::may_lie_in(path, &self.path)),
        }
    }
}
