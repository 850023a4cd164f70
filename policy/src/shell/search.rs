//! How far a program that descends into folders reaches.

use std::sync::Arc;

use super::arguments::Arguments;
use super::programs::{Names, Program};
use super::{FileUse, HOLE, Site, Word};
use crate::paths::{FileKind, Reach};
use crate::reach::{Handover, IgnoreFiles, Links, NameGlob, Ripgrep, Selection, Test};

pub(super) fn reach(program: &Program, arguments: &Arguments<'_>) -> Reach {
    let has = |names: &Names| names.is_everything() || arguments.has_any(names);
    match () {
        () if !has(&program.recursive) => Reach::Itself,
        () if has(&program.follows_links) => Reach::Linked,
        () => Reach::Tree,
    }
}

/// Narrows the folders that `grep` or `rg` searches to what its filters let through.
pub(super) fn apply_filters(files: &mut [FileUse], name: &str, arguments: &Arguments<'_>) {
    for file in files.iter_mut().filter(|file| file.reach != Reach::Itself) {
        let links = if file.reach == Reach::Linked { Links::Followed } else { Links::Skipped };
        let root = file.word.fixed().filter(|_| !file.word.in_home);
        let test = match name {
            "grep" | "egrep" | "fgrep" => grep_test(arguments, root.is_some()),
            "rg" if arguments.options.iter().any(|(option, _)| option == "--files") => Some(Test::Always(false)),
            "rg" if links == Links::Skipped => {
                file.reach = Reach::Ripgrep(Arc::new(ripgrep(arguments, root == Some("."))));
                None
            }
            _ => None,
        };
        if let Some(test) = test {
            let (root, max_depth) = (root.unwrap_or_default().to_owned(), usize::MAX);
            file.reach =
                Reach::Selected(Arc::new(Selection { root, test, max_depth, links, handover: Handover::None }));
        }
    }
}

/// Selects a file if GNU's grep or BSD's would. The last filter that matches decides, and BSD also tests the path.
fn grep_test(arguments: &Arguments<'_>, is_root_known: bool) -> Option<Test> {
    let (mut pruned, mut included, mut first_includes) = (Vec::new(), Vec::new(), None);
    // These are the `--exclude` patterns that no `--include` follows.
    let mut excluded = Vec::new();
    for (option, value) in &arguments.options {
        let Some(value) = value else { continue };
        let name = || Test::Name(NameGlob::new(value.fixed().unwrap_or("\0"), false));
        match &**option {
            "--exclude-dir" => pruned.push(name()),
            "--exclude" => {
                first_includes.get_or_insert(false);
                excluded.push(name());
            }
            "--include" => {
                first_includes.get_or_insert(true);
                excluded.clear();
                // If the shell expands `--include=*.py`, the pattern only gets narrower.
                let is_joined_glob = value.text == HOLE.to_string() && !value.raw.contains(['$', '`']);
                let text = if is_joined_glob { &value.raw } else { value.fixed().unwrap_or("\0") };
                let glob = NameGlob::new(text, false);
                let is_ending = text.strip_prefix('*').is_some_and(|rest| !rest.contains(['*', '?', '/']));
                let path = if is_root_known || is_ending { Test::Path(glob.clone()) } else { Test::Unknown };
                included.extend([Test::Name(glob), path]);
            }
            _ => {}
        }
    }
    if pruned.is_empty() && first_includes.is_none() {
        return None;
    }
    let folder = Test::All(vec![
        Test::Kind(FileKind::Folder),
        Test::Any(vec![Test::All(vec![Test::Any(pruned), Test::Prune]), Test::Always(true)]),
    ]);
    let is_included = if first_includes == Some(true) { Test::Any(included) } else { Test::Always(true) };
    Some(Test::Any(vec![folder, Test::All(vec![is_included, Test::Not(Test::Any(excluded).into()), Test::Select])]))
}

fn ripgrep(arguments: &Arguments<'_>, starts_here: bool) -> Ripgrep {
    let (mut search, mut is_unclear) = (Ripgrep::default(), false);
    for (option, value) in &arguments.options {
        // Ripgrep takes `-g=a` for `-g a`.
        let value = value.as_ref().and_then(Word::fixed).filter(|text| !text.starts_with('='));
        match (&**option, value) {
            ("-g" | "--glob", Some(glob)) => search.add_glob(glob, starts_here),
            ("--iglob", Some(glob)) if glob.starts_with('!') => {}
            ("-t" | "--type", name) => search.types.push(name.unwrap_or_default().to_owned()),
            ("-g" | "--glob" | "--iglob" | "--glob-case-insensitive" | "--type-add" | "--ignore-file", _) => {
                is_unclear = true;
            }
            _ if matches!(&**option, "-u" | "--unrestricted") || option.starts_with("--no-ignore") => {
                search.ignore_files = IgnoreFiles::None;
            }
            _ => {}
        }
    }
    if is_unclear { Ripgrep { ignore_files: IgnoreFiles::None, ..Ripgrep::default() } } else { search }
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
