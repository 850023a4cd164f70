//! Which files git reads, and where it runs.

use std::ptr;
use std::sync::Arc;

use super::arguments::Arguments;
use super::programs::{Names, Operands, Program};
use super::{FileUse, Site, Word};
use crate::paths::{Access, Reach};
use crate::reach::Tracked;

/// With one of these, a command that compares versions prints lines of the files.
const PATCH_OPTIONS: &str = "-cLmpuUW --binary --cc --check --color-words --dd --diff-merges --function-context --patch \
    --patch-with-raw --patch-with-stat --remerge-diff --unified --word-diff --word-diff-regex";
/// These take the place of the patch that `git diff` and `git show` print by default.
const SUMMARY_OPTIONS: &str = "-s --compact-summary --dirstat --name-only --name-status --no-patch --numstat --quiet --raw --shortstat --stat --summary";

/// Returns whether the options before the subcommand leave a reading command read-only.
pub(super) fn are_harmless(mut global: &[Word]) -> bool {
    loop {
        global = match global {
            [] => return true,
            [option, folder, rest @ ..] if option.text == "-C" && folder.fixed().is_some() => rest,
            [option, rest @ ..] if matches!(&*option.text, "--no-pager" | "-P" | "--no-optional-locks") => rest,
            _ => return false,
        };
    }
}

/// Turns the files that the table gives into those that git reads. One of them says where git runs.
pub(super) fn adjust(
    files: &mut Vec<FileUse>,
    program: &Program,
    arguments: &Arguments<'_>,
    operands: &[&Word],
    site: &Site<'_>,
) {
    let read = |path: &str| FileUse::new(Word::literal(path), Access::Read, site.directories);
    // Git descends through its index, and not through the folder.
    files.iter_mut().for_each(|file| file.reach = Reach::Itself);
    let texts = operands.iter().filter_map(|word| word.fixed()).filter(|_| program.operands != Operands::Text);
    for (_, path) in texts.filter(|text| !text.contains("://")).filter_map(|text| text.rsplit_once(':')) {
        files.push(read(path));
        // A file that is no longer in the index is named from the root, which is usually the start directory.
        if !path.starts_with("./") && !path.starts_with("../") {
            let directories = Some([site.setting.anchors.start.clone()].into());
            files.push(FileUse { directories, is_a_guess: true, ..read(path) });
        }
    }
    let reach = Reach::Tracked(Arc::new(printed(program, arguments, operands, site)));
    files.push(FileUse { reach, is_a_guess: true, ..read(".") });
}

/// Returns the path of `REVISION:PATH`. Braces and `:/` start other uses of a colon.
fn blob_path(operand: &str) -> Option<&str> {
    let staged = [":0:", ":1:", ":2:", ":3:"].into_iter().find_map(|stage| operand.strip_prefix(stage));
    let (revision, path) = operand.split_once(':')?;
    let is_plain = revision.matches('{').count() == revision.matches('}').count()
        && !revision.contains("..")
        && !(revision.is_empty() && path.starts_with(['/', '!', '^', '(']));
    staged.or(is_plain.then_some(path))
}

fn printed(program: &Program, arguments: &Arguments<'_>, operands: &[&Word], site: &Site<'_>) -> Tracked {
    let is = |key: &str| site.setting.programs.command(key).is_some_and(|own| ptr::eq(own, program));
    let has = |names: &str| arguments.options.iter().any(|(option, _)| Names(names.into()).has(option));
    let everything = Tracked { prints_files: true, ..Tracked::default() };
    let prints_patch = match () {
        () if is("git status") => return if has("-v --verbose") { everything } else { Tracked::default() },
        () if is("git stash show") || is("git stash list") || is("git reflog") || is("git reflog show") => {
            return if has(PATCH_OPTIONS) { everything } else { Tracked::default() };
        }
        () if is("git grep") => true,
        () if is("git cat-file") && !has("-est") => false,
        () if is("git diff") || is("git show") => has(PATCH_OPTIONS) || !has(SUMMARY_OPTIONS),
        () if is("git log") || is("git diff-tree") || is("git diff-index") || is("git diff-files") => {
            has(PATCH_OPTIONS)
        }
        () => return Tracked::default(),
    };
    let home = &site.setting.anchors.home;
    let text = |word: &&Word| match word.fixed()? {
        _ if word.in_home => word.path(home, home).to_str().map(str::to_owned),
        text => Some(text.to_owned()),
    };
    let Some(texts) = operands.iter().map(text).collect::<Option<Vec<_>>>() else { return everything };
    let skipped = arguments.operands.len() - operands.len();
    let (leading, after) = texts.split_at(arguments.dashes.map_or(texts.len(), |at| at.saturating_sub(skipped)));

    let mut tracked = Tracked { prints_files: prints_patch, ..Tracked::default() };
    let blobs: Vec<_> = leading.iter().filter_map(|text| blob_path(text)).map(str::to_owned).collect();
    let names_only_blobs = !blobs.is_empty() && blobs.len() == texts.len();
    let names_a_tree = !blobs.is_empty();
    if is("git show") || is("git cat-file") || (is("git diff") && prints_patch) || is("git grep") {
        let is_hash = |text: &&str| text.len() >= 4 && text.bytes().all(|digit| digit.is_ascii_hexdigit());
        let names = leading.iter().flat_map(|text| text.split(['^', '.']));
        tracked.hashes = names.filter(is_hash).map(str::to_owned).collect();
        tracked.blobs = blobs;
    }
    if is("git diff") && prints_patch && texts.len() == 2 {
        tracked.compared.clone_from(&texts);
    }
    if is("git cat-file") {
        // A hash may name an older version of any file.
        tracked.prints_files = !tracked.hashes.is_empty();
    } else if names_only_blobs && (is("git show") || is("git grep") || !tracked.compared.is_empty()) {
        tracked.prints_files = false;
    } else if prints_patch && !names_a_tree && !has("-L --full-diff") {
        tracked.pathspecs = after.to_vec();
        if arguments.dashes.is_none() {
            let (magic, plain): (Vec<_>, Vec<_>) = leading.iter().cloned().partition(|text| text.starts_with(':'));
            // Without `--`, `:/text` is a search for a commit.
            tracked.pathspecs = magic.into_iter().filter(|text| !text.starts_with(":/")).collect();
            tracked.revisions_or_paths = plain.into_iter().filter(|text| !text.contains('{')).collect();
        }
    }
    tracked
}
