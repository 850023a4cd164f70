//! Which files git reads, and where it runs.

use super::arguments::Arguments;
use super::programs::{Operands, Program};
use super::{FileUse, Site, Word};
use crate::paths::{Access, Reach};

/// Returns whether the options before the subcommand leave a reading command read-only.
pub(super) fn are_harmless(global: &[Word]) -> bool {
    matches!(global, [option] if matches!(&*option.text, "--no-pager" | "-P"))
}

/// Another directory may be another repository, with a configuration that nobody has vouched for.
pub(super) fn has_stayed(site: &Site<'_>) -> bool {
    site.directories.as_ref().is_some_and(|all| all.iter().all(|directory| directory == site.setting.cwd))
}

/// Turns the files that the table gives into those that git reads.
pub(super) fn adjust(
    files: &mut Vec<FileUse>,
    program: &Program,
    _arguments: &Arguments<'_>,
    operands: &[&Word],
    site: &Site<'_>,
) {
    if program.operands == Operands::Text {
        return;
    }
    let read = |path: &str| FileUse::new(Word::literal(path), Access::Read, site.directories);
    // Given two folders, `git diff` may compare them as `diff -r` does.
    if operands.len() == 2 && !operands.iter().any(|word| word.text.starts_with("HEAD")) {
        files.iter_mut().filter(|file| file.reach == Reach::Itself).for_each(|file| file.reach = Reach::Tree);
    }
    for text in operands.iter().filter_map(|word| word.fixed()) {
        files.extend(text.rsplit_once(':').filter(|_| !text.contains("://")).map(|(_, path)| read(path)));
        // Git expands a quoted glob itself, at any depth.
        if text.contains(['*', '?', '[']) {
            let name = text.rsplit(['/', ':']).next().map(str::to_owned);
            files.push(FileUse { reach: Reach::Unignored(name), ..read(".") });
        }
    }
}
