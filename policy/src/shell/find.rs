//! What `find` reads, writes and starts.

use std::sync::Arc;

use super::find_expression::Search;
use super::layers::Inner;
use super::{FileUse, Impact, SimpleCommand, Site, Word, effects};
use crate::paths::{Access, Reach};
use crate::reach::{Handover, Links, Selection, Test};

/// These stand for the paths that were found. There are two, since some programs write to their second operand.
const FOUND: [&str; 2] = ["./\u{1}", "./\u{2}"];
const FIND_RUNS: &[&str] = &["-exec", "-execdir", "-ok", "-okdir"];
const FIND_WRITES: &[&str] = &["-delete", "-fls", "-fprint", "-fprint0", "-fprintf"];

pub(super) fn effects(words: &[Word], site: &Site<'_>) -> (Impact, Vec<FileUse>) {
    let search = Search::read(words);
    let file = |word: &Word, access| FileUse::new(word.clone(), access, site.directories);
    let listed = |root: &Word| match search.follows_links {
        true => {
            FileUse { reach: selected(&search, root, Test::Always(false), Handover::None), ..file(root, Access::Read) }
        }
        false => file(root, Access::Read),
    };
    let mut files: Vec<_> = search.roots.iter().map(listed).collect();
    for (index, word) in words.iter().enumerate().filter(|(_, word)| FIND_WRITES.contains(&&*word.text)) {
        let targets =
            if word.text == "-delete" { &search.roots } else { words.get(index + 1..index + 2).unwrap_or_default() };
        files.extend(targets.iter().map(|target| file(target, Access::Write)));
    }
    let read_by = |command: &&[Word]| files_read(&search, command, "{}", Handover::Whole, site);
    let read: Option<Vec<_>> = search.test.as_ref().and_then(|_| search.commands.iter().map(read_by).collect());
    let impact = if read.is_some() { Impact::ReadOnly } else { Impact::Other };
    files.extend(read.into_iter().flatten().flatten());
    (impact, files)
}

/// Returns the arguments of a command that is a `find`.
pub(super) fn words_of(command: &SimpleCommand) -> Option<&[Word]> {
    let (program, arguments) = command.words[*command.programs.last()?..].split_first()?;
    (program.text == "find").then_some(arguments)
}

fn selected(search: &Search<'_>, root: &Word, test: Test, handover: Handover) -> Reach {
    let links = if search.follows_links { Links::Followed } else { Links::Opened };
    Reach::Selected(Arc::new(Selection { root: root.text.clone(), test, max_depth: search.max_depth, links, handover }))
}

/// Returns the files that `command` reads when each `placeholder` is what `search` finds, or `None` if it may do more.
pub(super) fn files_read(
    search: &Search<'_>,
    command: &[Word],
    placeholder: &str,
    handover: Handover,
    site: &Site<'_>,
) -> Option<Vec<FileUse>> {
    let (name, test) = (command.first()?.fixed()?, search.test.as_ref()?);
    if name.contains('/') || name.contains(placeholder) || matches!(name, "git" | "find" | "cd") {
        return None;
    }
    let prints_text = matches!(name, "echo" | "basename" | "dirname");
    let mut words = Vec::new();
    for word in command {
        match word.fixed()? {
            text if text == placeholder => words.extend(FOUND.map(Word::literal)),
            text if text.contains(placeholder) && !prints_text => return None,
            _ => words.push(word.clone()),
        }
    }
    let (impact, mut files) = effects::of(&words, None, &Site { is_piped: false, ..*site });
    let found: Vec<_> = files.extract_if(.., |file| FOUND.contains(&&*file.word.text)).collect();
    // A path must not serve as a pattern, a script or the value of an option.
    let count = |texts: &mut dyn Iterator<Item = &Word>| texts.filter(|word| word.text == FOUND[0]).count();
    let are_operands = count(&mut words.iter()) <= 1 && count(&mut found.iter().map(|file| &file.word)) > 0;
    if impact != Impact::ReadOnly || !(are_operands || prints_text || count(&mut words.iter()) == 0) {
        return None;
    }
    // A program that descends reads what is below each folder that was found.
    let (mut search, mut test) = (search.clone(), test.clone());
    if found.iter().any(|file| file.reach != Reach::Itself) {
        (search.follows_links, search.max_depth, test) = (true, usize::MAX, Test::Select);
    }
    for root in search.roots.iter().filter(|_| !found.is_empty()) {
        let reach = selected(&search, root, test.clone(), handover);
        files.push(FileUse { reach, ..FileUse::new(root.clone(), Access::Read, site.directories) });
    }
    Some(files)
}

/// Returns whether a word may be an action that runs a command or changes a file.
pub(super) fn may_act(words: &[Word]) -> bool {
    words.iter().any(|word| FIND_RUNS.iter().chain(FIND_WRITES).any(|action| word.may_be(action)))
}

/// Whether an expansion may become an action of `find` that runs something, as in `find . "$X" rm a \;`.
fn may_hide_action(words: &[Word]) -> bool {
    let may_run = |word: &Word| FIND_RUNS.iter().any(|action| word.may_be(action));
    let may_end = |word: &Word| word.may_be(";") || word.may_be("+");
    let is_operator = |text: &str| text.starts_with(['-', '(', ')', '!']) && !text.contains('/');
    // Within a command of its own, a word is an action only if an earlier one may have ended that.
    let mut is_within = false;
    let starts_command = |pair: &[Word]| {
        let starts = !is_within && pair[0].has_hole() && may_run(&pair[0]) && !pair[1].fixed().is_some_and(is_operator);
        is_within = FIND_RUNS.contains(&&*pair[0].text) || (is_within && !may_end(&pair[0]));
        starts
    };
    let last_end = words.iter().rposition(may_end).unwrap_or(0);
    words.iter().any(|word| word.splits || (word.is_glob() && may_run(word)))
        || words[..last_end].windows(2).any(starts_command)
}

pub(super) fn commands(mut words: &[Word]) -> Vec<Inner> {
    let is_action = |word: &Word| FIND_RUNS.contains(&&*word.text);
    let mut is_unclear = may_hide_action(words);
    let mut commands = Vec::new();
    while let Some(index) = words.iter().position(is_action) {
        let (action, rest) = (&words[index], &words[index + 1..]);
        let ends =
            |at: &usize| rest[*at].text == ";" || (rest[*at].text == "+" && *at > 0 && rest[at - 1].text == "{}");
        let command;
        (command, words) = rest.split_at((0..rest.len()).find(ends).unwrap_or(rest.len()));
        // The first of two may be only the value of a test such as `-name`.
        is_unclear |= command.iter().any(is_action);
        commands.push(Inner::Command(
            command.iter().map(|word| word.with_placeholder("{}")).collect(),
            action.text.ends_with("dir"),
        ));
    }
    commands.extend(is_unclear.then_some(Inner::Unknown("a `find` whose actions cannot be told")));
    commands
}
