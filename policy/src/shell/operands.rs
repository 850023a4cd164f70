//! Which of a known program's arguments are files, and what it does with each.

use super::Site;
use super::arguments::Arguments;
use super::programs::{Names, Operands, Program};
use super::{FileUse, Word, special};
use crate::paths::{Access, Reach};

fn reach(name: &str, program: &Program, arguments: &Arguments<'_>) -> Reach {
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

pub(super) fn files(name: &str, program: &Program, arguments: &Arguments<'_>, site: &Site<'_>) -> Vec<FileUse> {
    let reach = reach(name, program, arguments);
    let file =
        |word: &Word, access| FileUse { reach: reach.clone(), ..FileUse::new(word.clone(), access, site.directories) };
    let each = |words: &[&Word], access| words.iter().map(|word| file(word, access)).collect::<Vec<_>>();
    let outputs: Vec<_> = arguments.values_of(&program.output_options).collect();
    let values = || arguments.options.iter().filter_map(|(_, value)| value.as_ref());

    let mut operands = arguments.operands.as_slice();
    if program.operands == Operands::Search
        && let [pattern, rest @ ..] = operands
        && !arguments.has_any(&program.pattern_options)
        && arguments.are_fixed
        && !pattern.is_glob()
    {
        operands = rest;
    }
    // If the pipe gives it its patterns, it searches the folder.
    let searches_folder = |(flag, value): &(String, Option<Word>)| {
        flag == "--files"
            || (matches!(&**flag, "-f" | "--file")
                && value.as_ref().is_some_and(|file| file.may_be("-") || file.may_be("=-")))
    };
    let reads_its_pipe = name == "rg" && site.is_piped && !arguments.options.iter().any(searches_folder);
    let mut files = match (program.operands, operands) {
        (Operands::None, _) => Vec::new(),
        (Operands::Text, _) => special::paths_among_text(name, operands).map(|word| file(word, Access::Read)).collect(),
        (Operands::Copy | Operands::Move, [leading @ .., last]) => {
            let (sources, destination) = outputs.last().map_or((leading, last), |folder| (operands, folder));
            // An option that is not known may make any operand the destination.
            let changes_sources = program.operands == Operands::Move || !arguments.are_understood;
            let destination =
                FileUse { sources: sources.iter().copied().cloned().collect(), ..file(destination, Access::Write) };
            [
                each(sources, Access::Read),
                each(if changes_sources { sources } else { &[] }, Access::Write),
                vec![destination],
            ]
            .concat()
        }
        (Operands::Remove, _) => {
            operands.iter().map(|word| FileUse { is_removal: true, ..file(word, Access::Write) }).collect()
        }
        (Operands::Write, _) => each(operands, Access::Write),
        _ if special::edits_in_place(name, arguments) => {
            // In `-ie`, the `e` names a backup, so what looks like its value is a file.
            let guesses = values().map(|word| FileUse { is_a_guess: true, ..file(word, Access::Write) });
            [
                each(operands, Access::Read),
                each(operands, Access::Write),
                guesses
                    .filter(|guess| guess.word.fixed().is_some_and(|text| special::sed_script(text).is_none()))
                    .collect(),
            ]
            .concat()
        }
        (Operands::Read, [input, output]) if name == "uniq" => {
            vec![file(input, Access::Read), file(output, Access::Write)]
        }
        (Operands::Search, []) if reach == Reach::Itself || reads_its_pipe => Vec::new(),
        (Operands::Search | Operands::List, []) => vec![file(&Word::literal("."), Access::Read)],
        _ => each(operands, Access::Read),
    };
    if !matches!(program.operands, Operands::Copy | Operands::Move) {
        files.extend(each(&outputs, Access::Write));
    }
    files.extend(arguments.values_of(&program.file_options).map(|word| file(word, Access::Read)));
    // Ripgrep takes `-f=a` for `-f a`.
    let joined = arguments.values_of(&program.file_options).filter_map(|word| word.fixed()?.strip_prefix('='));
    files.extend(joined.filter(|_| name == "rg").map(|path| file(&Word::literal(path), Access::Read)));
    // An option's value that splits or globs spills into the operands.
    files.extend(values().filter(|value| value.splits || value.is_glob()).map(|word| file(word, Access::Read)));
    if name == "git" && program.operands != Operands::Text {
        see_as_git_does(&mut files, operands, site);
    }
    files
}

fn see_as_git_does(files: &mut Vec<FileUse>, operands: &[&Word], site: &Site<'_>) {
    let read = |path: &str| FileUse::new(Word::literal(path), Access::Read, site.directories);
    // Given two folders, `git diff` may compare them as `diff -r` does.
    if operands.len() == 2 && !operands.iter().any(|word| word.text.starts_with("HEAD")) {
        files.iter_mut().filter(|file| file.reach == Reach::Itself).for_each(|file| file.reach = Reach::Tree);
    }
    for text in operands.iter().filter_map(|word| word.fixed()) {
        files.extend(text.rsplit_once(':').map(|(_, path)| read(path)));
        // Git expands a quoted glob itself, at any depth.
        if text.contains(['*', '?', '[']) {
            let name = text.rsplit(['/', ':']).next().map(str::to_owned);
            files.push(FileUse { reach: Reach::Unignored(name), ..read(".") });
        }
    }
}
