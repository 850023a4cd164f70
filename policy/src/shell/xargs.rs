//! Reads `find … | xargs PROGRAM` as a search.

use super::find_expression::Search;
use super::{FileUse, Impact, SimpleCommand, Site, Word, effects, find};
use crate::reach::Handover;
use crate::scan::is_split_by_xargs;

/// Returns the files that `command` reads, if it is an `xargs` that gives what a `find` prints to a program that only
/// reads. `stages` are the commands before it in its pipeline.
pub(super) fn files_read(stages: &[SimpleCommand], command: &SimpleCommand, site: &Site<'_>) -> Option<Vec<FileUse>> {
    let ([0, start], [finder, filters @ ..]) = (&command.programs[..], stages) else { return None };
    let (own, inner) = command.words.split_at(*start);
    if own[0].text != "xargs" || finder.impact != Impact::ReadOnly || !filters.iter().all(keeps_lines) {
        return None;
    }
    let (mut takes_nul, mut placeholder, mut options) = (false, None, own[1..].iter());
    while let Some(option) = options.next() {
        match option.fixed()? {
            "-0" | "--null" | "-r0" | "-0r" => takes_nul = true,
            "-r" | "--no-run-if-empty" => {}
            "-I" => placeholder = Some(options.next()?.fixed()?),
            "-n" | "-P" if options.next().is_some_and(is_number) => {}
            text if text.starts_with("-I") => placeholder = Some(&text[2..]),
            text if ["-n", "-P"]
                .iter()
                .any(|name| text.strip_prefix(name).is_some_and(|rest| rest.parse::<u32>().is_ok())) => {}
            _ => return None,
        }
    }
    let search = Search::read(find::words_of(finder)?);
    let (separator, handover) = if takes_nul { ("-print0", Handover::Whole) } else { ("-print", Handover::Split) };
    let is_split = |root: &Word| {
        let home = &site.setting.anchors.home;
        root.raw.contains('$')
            || is_split_by_xargs(&root.text)
            || (root.in_home && is_split_by_xargs(&home.to_string_lossy()))
    };
    let prints_paths = search.commands.is_empty()
        && search.outputs.iter().all(|output| *output == separator)
        && if takes_nul {
            !search.outputs.is_empty() && filters.is_empty()
        } else {
            !search.roots.iter().any(is_split)
        };
    // A later `-n` cancels `-I`.
    if !prints_paths
        || finder.directories != *site.directories
        || (placeholder.is_some() && own.iter().any(|word| word.text.starts_with("-n")))
    {
        return None;
    }
    // The paths are a hole at the end, or a hole at each placeholder.
    let restore = |word: &Word| match placeholder {
        Some(text) if word.raw.trim_matches(['"', '\'']) == text => Word::literal("{}"),
        _ => word.clone(),
    };
    let mut words: Vec<_> = inner.iter().map(restore).collect();
    let mut files = Vec::new();
    if placeholder.is_none() {
        words.pop();
        // If nothing is found, the program runs without a path, and some then search the current directory.
        let (impact, without_paths) = effects::of(&words, None, &Site { is_piped: false, ..*site });
        files = Some(without_paths).filter(|_| impact == Impact::ReadOnly)?;
        words.push(Word::literal("{}"));
    }
    if inner.iter().any(|word| word.text.contains("{}")) {
        return None;
    }
    files.extend(find::files_read(&search, &words, "{}", handover, site)?);
    Some(files)
}

fn is_number(word: &Word) -> bool {
    word.text.parse::<u32>().is_ok()
}

/// Returns whether a command prints only whole lines of its input.
fn keeps_lines(command: &SimpleCommand) -> bool {
    let Some(words) = command.words.iter().map(Word::fixed).collect::<Option<Vec<_>>>() else { return false };
    let are_flags = |words: &[&str], letters: &str| {
        words
            .iter()
            .all(|word| word.len() > 1 && word.starts_with('-') && word[1..].chars().all(|own| letters.contains(own)))
    };
    match &words[..] {
        ["head" | "tail", "-n", _] => true,
        ["head" | "tail", flags @ ..] => are_flags(flags, "0123456789"),
        ["sort", flags @ ..] => are_flags(flags, "fnruV"),
        ["uniq"] => true,
        ["grep", flags @ .., pattern] => !pattern.starts_with('-') && are_flags(flags, "EFivw"),
        _ => false,
    }
}
