//! What a known program does.

use super::arguments::{Arguments, Syntax};
use super::part::base_name;
use super::programs::{Names, Operands, Program};
use super::{FileUse, Impact, Mention, Setting, Site, Word, find, git, mentions, operands, special, writers};
use crate::SYSTEM;
use crate::paths::Access;

/// An entry of the table of commands.
struct Entry<'a> {
    /// The program's name and its subcommands.
    key: String,
    program: &'a Program,
    /// The words that follow those.
    words: &'a [Word],
}

/// Returns the entry with the most subcommands that fits.
fn look_up<'a>(name: &str, arguments: &'a [Word], setting: Setting<'a>) -> Option<Entry<'a>> {
    let mut key = String::with_capacity(64) + name;
    let mut found = setting.programs.command(name).map(|program| (key.len(), program, arguments));
    for (index, word) in arguments.iter().take(2).enumerate() {
        let Some(subcommand) = word.fixed().filter(|text| text.len() < 32 && !text.contains(' ')) else { break };
        key.extend([" ", subcommand]);
        found = setting.programs.command(&key).map(|program| (key.len(), program, &arguments[index + 1..])).or(found);
    }
    let (length, program, words) = found?;
    key.truncate(length);
    Some(Entry { key, program, words })
}

/// `words` starts with the program. `subcommand` is where that stands, if global options come before it.
pub(super) fn of(words: &[Word], subcommand: Option<usize>, site: &Site<'_>) -> (Impact, Vec<FileUse>) {
    let name = base_name(&words[0].text);
    let (global, arguments) = words[1..].split_at(subcommand.map_or(0, |at| at - 1));
    let (effect, mut files) = match global {
        _ if name == "find" => find::effects(arguments, site),
        [] => of_listed(name, arguments, site),
        _ => {
            let folders = global.windows(2).filter(|pair| pair[0].text == "-C").map(|pair| &pair[1]);
            let directories = folders.fold(site.directories.clone(), |from, folder| {
                folder.fixed()?;
                Some(from?.iter().map(|from| folder.path(from, &site.setting.anchors.home)).collect())
            });
            let (impact, files) = of_listed(name, arguments, &Site { directories: &directories, ..*site });
            if name == "git"
                && git::are_harmless(global)
                && (impact == Impact::ReadOnly || directories == *site.directories)
            {
                (impact, files)
            } else {
                (Impact::Other, files.into_iter().map(|file| FileUse { is_a_guess: true, ..file }).collect())
            }
        }
    };
    files.extend(mentions::reads(name, global, None, site));
    if name == "git" {
        // Any other write may make the file that does not exist yet.
        let checks_out = arguments.first().is_some_and(|word| word.text == "checkout");
        let may_be_revision = |file: &&mut FileUse| {
            (file.access == Access::Read || checks_out)
                && file.word.fixed().is_some_and(|own| SYSTEM.may_be_revision(own))
        };
        files.iter_mut().filter(may_be_revision).for_each(|file| file.mention = Some(Mention::Revision));
    }
    let subcommand = arguments.first().map_or("", |word| &word.text);
    let changes_files = effect == Impact::Other && site.setting.programs.changes_files(name, subcommand);
    (if changes_files { Impact::ChangesFiles } else { effect }, files)
}

fn of_listed(name: &str, words: &[Word], site: &Site<'_>) -> (Impact, Vec<FileUse>) {
    if matches!(words, [only] if matches!(&*only.text, "--version" | "--help"))
        && site.setting.programs.is_versioned(name)
    {
        return (Impact::ReadOnly, Vec::new());
    }
    let portable = special::without_empty_suffix(name, words);
    let words = portable.as_deref().unwrap_or(words);
    let Some(entry) = look_up(name, words, site.setting) else {
        return (Impact::Other, guessed_files(name, words, site));
    };
    let Reading { mut impact, mut files, knows_options } = of_reading(name, &entry, false, site);
    let (program, is_option) = (entry.program, |word: &Word| word.text.starts_with('-'));
    if program.may_stop_at_operand && entry.words.iter().skip_while(|word| is_option(word)).any(is_option) {
        let other = of_reading(name, &entry, true, site);
        impact = if other.impact == Impact::Other { other.impact } else { impact };
        files.extend(other.files);
    }
    if program.falls_back && (impact == Impact::Other || words.iter().any(Word::has_hole)) {
        (impact, files) = (Impact::Other, Vec::new());
    }
    // An entry such as the one for `node --version` says nothing of the program's other uses.
    let is_unlisted = program.operands == Operands::None;
    if impact == Impact::Other && (is_unlisted || program.falls_back || !knows_options) {
        files.extend(mentions::reads(name, words, Some(&program.options), site));
        files.extend(writers::writes(name, words, is_unlisted, site));
    }
    (impact, files)
}

/// Returns the files that a program which no table describes may use.
pub(super) fn guessed_files(name: &str, words: &[Word], site: &Site<'_>) -> Vec<FileUse> {
    [mentions::reads(name, words, None, site), writers::writes(name, words, true, site)].concat()
}

/// What a listed program does under one way of reading its words.
struct Reading {
    impact: Impact,
    files: Vec<FileUse>,
    knows_options: bool,
}

/// Reads the words as GNU does, or as BSD does if `stops_at_operand`.
fn of_reading(name: &str, entry: &Entry<'_>, stops_at_operand: bool, site: &Site<'_>) -> Reading {
    let Entry { key, program, words } = entry;
    let valued = [&program.options, &program.file_options, &program.output_options, &program.pair_options];
    let syntax = Syntax {
        flags: &[&program.flags],
        valued: &valued,
        pairs: Some(&program.pair_options),
        joined: Some(&program.joined_options),
        values_follow: program.values_follow,
        abbreviates: false,
        stops_at_operand,
    };
    let arguments = Arguments::read(words, &syntax);
    let has = |names: &Option<Names>| names.as_ref().is_none_or(|required| arguments.has_any(required));
    let is_understood = (arguments.are_understood || program.flags.is_everything())
        && has(&program.requires)
        && !arguments.has_any(&program.output_options)
        && arguments.operands.len() <= program.max_operands.unwrap_or(usize::MAX)
        && (arguments.operands.is_empty() || (program.operands != Operands::None && has(&program.operands_require)))
        && !(program.fears_globs && words.iter().any(Word::is_glob))
        && !words.iter().any(|word| word.in_home && word.raw.contains('$'))
        && special::is_harmless(key, words, &arguments, program);
    let impact = match program.operands {
        _ if !is_understood => Impact::Other,
        Operands::Write | Operands::Remove | Operands::Copy | Operands::Move => Impact::Edits,
        _ if special::edits_in_place(name, &arguments) => Impact::Edits,
        _ => Impact::ReadOnly,
    };
    Reading { impact, files: operands::files(name, program, &arguments, site), knows_options: arguments.are_understood }
}
