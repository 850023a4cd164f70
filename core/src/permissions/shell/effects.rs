//! What a known program does, and to which files.

use super::arguments::{Arguments, Syntax};
use super::part::base_name;
use super::programs::{Operands, Program};
use super::{Directories, Effect, FileUse, Setting, Word, special};
use crate::permissions::path::{Access, Reach};

/// Where a command runs.
pub(super) struct Site<'a> {
    pub setting: Setting<'a>,
    pub directories: &'a Directories,
    /// Its input is a pipe.
    pub is_piped: bool,
}

/// The table entry with the most subcommands that fits, and the words after them.
fn look_up<'a>(name: &str, arguments: &'a [Word], setting: Setting<'a>) -> Option<(&'a Program, &'a [Word])> {
    let mut key = name.to_owned();
    let mut found = setting.programs.command(name).map(|program| (program, arguments));
    for (index, word) in arguments.iter().take(2).enumerate() {
        let Some(subcommand) = word.fixed().filter(|text| text.len() < 32 && !text.contains(' ')) else { break };
        key.extend([" ", subcommand]);
        found = setting.programs.command(&key).map(|program| (program, &arguments[index + 1..])).or(found);
    }
    found
}

/// `words` starts with the program.
pub(super) fn of(words: &[Word], site: &Site<'_>) -> (Effect, Vec<FileUse>) {
    let name = base_name(&words[0].text);
    let arguments = match &words[1..] {
        [first, rest @ ..] if name == "git" && first.text == "--no-pager" => rest,
        all => all,
    };
    if name == "find" {
        return special::find(arguments, site.directories);
    }
    let Some((program, words)) = look_up(name, arguments, site.setting) else { return (Effect::Other, Vec::new()) };
    let syntax = Syntax {
        flags: &[&program.flags],
        valued: &[&program.options, &program.file_options],
        stops_at_operand: false,
    };
    let arguments = Arguments::read(words, &syntax);
    let edits_in_place = name == "sed" && special::sed_edits_in_place(&arguments);
    let files = files(name, program, &arguments, edits_in_place, site);

    let is_understood = (arguments.are_understood || program.flags.is_everything())
        && program.requires.as_ref().is_none_or(|required| arguments.has_any(required))
        && arguments.operands.len() <= program.max_operands.unwrap_or(usize::MAX)
        && (program.operands != Operands::None || arguments.operands.is_empty())
        && !(program.fears_globs && words.iter().any(Word::is_glob))
        && !words.iter().any(|word| word.in_home && word.raw.contains('$'))
        && special::is_harmless(name, words, &arguments, program)
        && (name != "git" || is_in_trusted_repository(site));
    let effect = match program.operands {
        _ if !is_understood || name == "tee" => Effect::Other,
        Operands::Write | Operands::Remove | Operands::Copy | Operands::Move => Effect::Edits,
        _ if edits_in_place => Effect::Edits,
        _ => Effect::ReadOnly,
    };
    (effect, files)
}

/// Another directory may be another repository, with a configuration that nobody has vouched for.
fn is_in_trusted_repository(site: &Site<'_>) -> bool {
    let stayed = site.directories.as_ref().is_some_and(|all| all.iter().all(|directory| directory == site.setting.cwd));
    site.setting.trusts_git && stayed
}

fn files(name: &str, program: &Program, arguments: &Arguments<'_>, in_place: bool, site: &Site<'_>) -> Vec<FileUse> {
    let is_recursive = program.recursive.is_everything() || arguments.has_any(&program.recursive);
    let widens_search =
        |(option, _): &(String, _)| matches!(&**option, "-u" | "-g" | "--glob" | "--iglob" | "--no-ignore");
    let reach = match name {
        _ if !is_recursive => Reach::Itself,
        "rg" if !arguments.options.iter().any(widens_search) => Reach::Unignored(None),
        _ => Reach::Tree,
    };
    let file =
        |word: &Word, access| FileUse { reach: reach.clone(), ..FileUse::new(word.clone(), access, site.directories) };
    let mut operands = arguments.operands.as_slice();
    // With an unknown option or an expansion, the pattern cannot be told from the files.
    if program.operands == Operands::Search
        && let [pattern, rest @ ..] = operands
        && !arguments.has_any(&program.pattern_options)
        && arguments.are_understood
        && !pattern.is_glob()
    {
        operands = rest;
    }
    let each = |words: &[&Word], access| words.iter().map(|word| file(word, access)).collect::<Vec<_>>();
    let mut files = match (program.operands, operands) {
        (Operands::None, _) => Vec::new(),
        (Operands::Text, _) => special::paths_among_text(name, operands).map(|word| file(word, Access::Read)).collect(),
        (Operands::Copy | Operands::Move, [sources @ .., destination]) => {
            let mut files = each(sources, Access::Read);
            if program.operands == Operands::Move {
                files.extend(each(sources, Access::Write));
            }
            // An option such as `-t` can make any operand the destination.
            files.extend(each(if arguments.are_understood { &[] } else { sources }, Access::Write));
            let sources = sources.iter().map(|&source| source.clone()).collect();
            files.push(FileUse { sources, reach: Reach::Itself, ..file(destination, Access::Write) });
            files
        }
        (Operands::Remove, _) => {
            operands.iter().map(|word| FileUse { is_removal: true, ..file(word, Access::Write) }).collect()
        }
        (Operands::Write, _) => each(operands, Access::Write),
        (_, _) if in_place => [each(operands, Access::Read), each(operands, Access::Write)].concat(),
        (Operands::Search, [])
            if name == "rg" && site.is_piped && !arguments.options.iter().any(|(flag, _)| flag == "--files") =>
        {
            Vec::new()
        }
        (Operands::Search, []) if is_recursive => each(&[&Word::literal(".")], Access::Read),
        (Operands::List, []) => each(&[&Word::literal(".")], Access::Read),
        _ => each(operands, Access::Read),
    };
    files.extend(arguments.values_of(&program.file_options).map(|word| file(word, Access::Read)));
    // An option's value that splits or globs spills into the operands.
    let values = arguments.options.iter().filter_map(|(_, value)| value.as_ref());
    files.extend(values.filter(|value| value.splits || value.is_glob()).map(|word| file(word, Access::Read)));
    if name == "git" {
        let in_revisions = operands.iter().filter_map(|word| word.fixed()?.rsplit_once(':'));
        files.extend(in_revisions.map(|(_, path)| file(&Word::literal(path), Access::Read)));
    }
    files
}
