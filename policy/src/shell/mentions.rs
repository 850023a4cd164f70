//! Which words may be files that a program reads, when the tables cannot tell.

use super::programs::Names;
use super::{FileUse, HOLE, Mention, Site, Word};
use crate::limits;
use crate::paths::Access;

/// Returns a possible read for each of `words`, and for each path that stands within one. `valued` are the options
/// whose value is known to be no file.
pub(super) fn reads(name: &str, words: &[Word], valued: Option<&Names>, site: &Site<'_>) -> Vec<FileUse> {
    let programs = site.setting.programs;
    // A program under another name is judged again under its usual one.
    if programs.takes_only_text(name) || programs.usual_name(name).is_some() {
        return Vec::new();
    }
    let takes_text = |option: &str| {
        option.starts_with('-') && (valued.is_some_and(|own| own.has(option)) || programs.is_text_option(name, option))
    };
    let (takes_folders, mut files, mut is_text) = (programs.reads_folders(name), Vec::new(), false);
    for word in words {
        let is_plain = !word.is_glob() && !word.splits;
        let is_skipped = is_plain && (is_text || word.text.split_once('=').is_some_and(|(own, _)| takes_text(own)));
        is_text = !is_text && takes_text(&word.text);
        if is_skipped || word.text.len() > limits::PATH_BYTES {
            continue;
        }
        for path in [word.clone()].into_iter().chain(embedded_paths(word)) {
            // In `npm run build`, the last word does not mean the folder of that name.
            let is_path = takes_folders || path.text.contains('/') || path.text.starts_with(['.', '~']);
            let mention = if is_path { Mention::Path } else { Mention::Name };
            if !path.text.is_empty() && !path.has_hole() {
                files.push(FileUse::mentioned(path, Access::Read, mention, site.directories));
            }
        }
    }
    files
}

/// Returns the `x` of `--file=x`, `if=x`, `@x`, `name=@x;type=y`, `name=<x`, `-fx`, `/f:x` and `file://x`.
fn embedded_paths(word: &Word) -> impl Iterator<Item = Word> {
    let text = &*word.text;
    let after = |mark: &str| text.split_once(mark).map(|(_, rest)| rest);
    let attached = after("@").or(after("=<")).and_then(|rest| rest.split(';').next());
    let joined = text.strip_prefix('-').filter(|rest| !rest.starts_with('-')).and_then(|rest| rest.get(1..));
    let switched = after(":").filter(|_| text.starts_with('/'));
    let last_value = text.rsplit_once('=').map(|(_, rest)| rest).filter(|rest| Some(*rest) != after("="));
    let paths = [after("="), last_value, attached, joined, switched, after("file://")];
    paths.into_iter().flatten().map(|path| path_within(word, path))
}

/// Makes a word of the end of another. The shell or the program may expand a `~` there.
pub(super) fn path_within(word: &Word, path: &str) -> Word {
    let names = |variable: &str| {
        word.text.matches(HOLE).count() == 1
            && [format!("${variable}/"), format!("${{{variable}}}/")].iter().any(|own| word.raw.contains(own))
    };
    let text = match path.strip_prefix(HOLE) {
        Some(rest) if names("HOME") => format!("~{rest}"),
        Some(rest) if names("PWD") => format!(".{rest}"),
        _ => path.to_owned(),
    };
    let mut within = Word::literal(&text);
    within.in_home = text.starts_with("~/");
    within
}
