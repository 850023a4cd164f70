//! What `find` reads, writes and starts.

use super::layers::Inner;
use super::{FileUse, Impact, Site, Word};
use crate::paths::Access;

const FIND_FLAGS: &[&str] = &[
    "!",
    "(",
    ")",
    "-a",
    "-and",
    "-depth",
    "-empty",
    "-executable",
    "-false",
    "-ls",
    "-mount",
    "-not",
    "-o",
    "-or",
    "-print",
    "-print0",
    "-prune",
    "-quit",
    "-readable",
    "-true",
    "-writable",
    "-xdev",
];
const FIND_TESTS: &[&str] = &[
    "-amin",
    "-atime",
    "-cmin",
    "-ctime",
    "-group",
    "-iname",
    "-ipath",
    "-iregex",
    "-links",
    "-lname",
    "-maxdepth",
    "-mindepth",
    "-mmin",
    "-mtime",
    "-name",
    "-newer",
    "-newermt",
    "-path",
    "-perm",
    "-printf",
    "-regex",
    "-regextype",
    "-size",
    "-type",
    "-user",
    "-wholename",
];
const FIND_RUNS: &[&str] = &["-exec", "-execdir", "-ok", "-okdir"];
const FIND_WRITES: &[&str] = &["-delete", "-fls", "-fprint", "-fprint0", "-fprintf"];

pub(super) fn effects(words: &[Word], site: &Site<'_>) -> (Impact, Vec<FileUse>) {
    let directories = site.directories;
    let options = words.iter().take_while(|word| matches!(&*word.text, "-H" | "-L" | "-P" | "--")).count();
    let words = &words[options..];
    let roots = words.iter().take_while(|word| !word.text.starts_with('-') && !FIND_FLAGS.contains(&&*word.text));
    let (roots, expression) = words.split_at(roots.count());
    let mut is_read_only = options == 0 && words.iter().all(|word| word.fixed().is_some());
    let mut primaries = expression.iter().map(|word| word.text.as_str());
    while let Some(primary) = primaries.next() {
        is_read_only &= FIND_FLAGS.contains(&primary) || (FIND_TESTS.contains(&primary) && primaries.next().is_some());
    }
    let here = [Word::literal(".")];
    let roots = if roots.is_empty() { &here } else { roots };
    let mut files: Vec<_> = roots.iter().map(|root| FileUse::new(root.clone(), Access::Read, directories)).collect();
    for (index, word) in expression.iter().enumerate().filter(|(_, word)| FIND_WRITES.contains(&&*word.text)) {
        let targets =
            if word.text == "-delete" { roots } else { expression.get(index + 1..index + 2).unwrap_or_default() };
        files.extend(targets.iter().map(|target| FileUse::new(target.clone(), Access::Write, directories)));
    }
    (if is_read_only { Impact::ReadOnly } else { Impact::Other }, files)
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
