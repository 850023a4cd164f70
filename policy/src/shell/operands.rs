//! Which of a known program's arguments are files, and what it does with each.

use super::Site;
use super::arguments::Arguments;
use super::programs::{Operands, Program};
use super::{FileUse, Word, git, search, special};
use crate::paths::{Access, Reach};

pub(super) fn files(name: &str, program: &Program, arguments: &Arguments<'_>, site: &Site<'_>) -> Vec<FileUse> {
    let reach = search::reach(program, arguments);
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
    let mut files = match (program.operands, operands) {
        (Operands::None, _) => Vec::new(),
        (Operands::Text, _) => {
            operands.iter().filter(|word| word.is_glob()).map(|word| file(word, Access::Read)).collect()
        }
        (Operands::Copy | Operands::Move, [leading @ .., last]) => {
            let (sources, destination) = outputs.last().map_or((leading, last), |folder| (operands, folder));
            // An option that is not known may make any operand the destination.
            let changes_sources = program.operands == Operands::Move || !arguments.are_understood;
            // `cp -r x/. y`, and on BSD `cp -r x/ y`, writes names that appear in no operand.
            let spills =
                sources.iter().any(|source| source.text.ends_with(['.', '/'])) && program.operands == Operands::Copy;
            let whole = Vec::from_iter(spills.then(|| file(destination, Access::Write)));
            let destination =
                FileUse { sources: sources.iter().copied().cloned().collect(), ..file(destination, Access::Write) };
            [
                each(sources, Access::Read),
                each(if changes_sources { sources } else { &[] }, Access::Write),
                vec![destination],
                whole,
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
                    .filter(|guess| guess.word.fixed().is_some_and(|text| super::languages::sed_script(text).is_none()))
                    .collect(),
            ]
            .concat()
        }
        (Operands::Read, [input, output]) if name == "uniq" => {
            vec![file(input, Access::Read), file(output, Access::Write)]
        }
        (Operands::Search, []) if reach == Reach::Itself || search::reads_its_pipe(name, arguments, site) => Vec::new(),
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
    search::apply_filters(&mut files, name, arguments);
    if name == "git" {
        git::adjust(&mut files, program, arguments, operands, site);
    }
    files
}
