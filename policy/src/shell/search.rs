//! How far a program that descends into folders reaches.

use super::arguments::Arguments;
use super::programs::{Names, Program};
use super::{Site, Word};
use crate::paths::Reach;

pub(super) fn reach(name: &str, program: &Program, arguments: &Arguments<'_>) -> Reach {
    let has = |names: &Names| names.is_everything() || arguments.has_any(names);
    let widens_search = |(option, _): &(String, _)| {
        matches!(&**option, "-u" | "-g" | "--glob" | "--iglob") || option.starts_with("--no-ignore")
    };
    match name {
        _ if !has(&program.recursive) => Reach::Itself,
        _ if has(&program.follows_links) => Reach::Linked,
        "rg" if !arguments.options.iter().any(widens_search) => Reach::Unignored(None),
        _ => Reach::Tree,
    }
}

/// Returns whether a search without a path reads its input, and not the current directory.
pub(super) fn reads_its_pipe(name: &str, arguments: &Arguments<'_>, site: &Site<'_>) -> bool {
    // If the pipe gives it its patterns, it searches the folder.
    let searches_folder = |(flag, value): &(String, Option<Word>)| {
        flag == "--files"
            || (matches!(&**flag, "-f" | "--file")
                && value.as_ref().is_some_and(|file| file.may_be("-") || file.may_be("=-")))
    };
    name == "rg" && site.is_piped && !arguments.options.iter().any(searches_folder)
}
