//! Which words may be files that a program writes, for programs that no table allows.

use super::arguments::{Arguments, Syntax};
use super::mentions::path_within;
use super::programs::{Names, Writer, Written};
use super::{FileUse, Mention, Site, Word};
use crate::limits;
use crate::paths::{Access, Reach};

/// Returns the possible writes of the program `name`. `words` follow it.
pub(super) fn writes(name: &str, words: &[Word], site: &Site<'_>) -> Vec<FileUse> {
    let programs = site.setting.programs;
    let by_subcommand =
        words.split_first().and_then(|(first, rest)| Some((programs.writer(&format!("{name} {}", first.text))?, rest)));
    let Some((forms, words)) = by_subcommand.or_else(|| Some((programs.writer(name)?, words))) else {
        return Vec::new();
    };
    let mut files: Vec<_> = forms.iter().flat_map(|form| writes_in_form(form, words, site)).collect();
    files.retain(|file| {
        let text = &file.word.text;
        !matches!(&**text, "" | "-") && !text.starts_with("/dev/") && text.len() <= limits::PATH_BYTES
    });
    files
}

fn writes_in_form(form: &Writer, words: &[Word], site: &Site<'_>) -> Vec<FileUse> {
    // In `tar cfz out`, the first word holds options, whose values follow it.
    let is_bundled = form.bundles && words.first().is_some_and(|first| !first.text.starts_with('-'));
    let dashed = is_bundled.then(|| [&[Word::literal(&format!("-{}", words[0].text))], &words[1..]].concat());
    let words = dashed.as_deref().unwrap_or(words);
    let valued = [&form.options, &form.output_options];
    let syntax = Syntax { valued: &valued, values_follow: is_bundled, abbreviates: true, ..Syntax::default() };
    let arguments = Arguments::read(words, &syntax);
    let has = |names: &Names| arguments.has_any(names);
    if !form.requires.as_ref().is_none_or(has) || has(&form.unless) {
        return Vec::new();
    }
    let reach = if has(&form.recursive) { Reach::Tree } else { Reach::Itself };
    let file = |word: &Word| FileUse {
        reach: reach.clone(),
        ..FileUse::mentioned(word.clone(), Access::Write, Mention::Path, site.directories)
    };
    let is_switch =
        |word: &&Word| form.has_switches && word.text.strip_prefix('/').is_some_and(|own| !own.contains('/'));
    let operands: Vec<_> = arguments.operands.iter().copied().filter(|word| !is_switch(word)).collect();
    let operands = operands.get(form.skips..).unwrap_or_default();
    // What is put into a folder keeps its name, as far as that can be told.
    let destination = |word: &Word, sources: &[&Word]| {
        let named = sources.iter().filter(|source| !source.has_hole() && !source.text.contains(':'));
        [file(word), FileUse { sources: named.copied().cloned().collect(), ..file(word) }]
    };

    let mut files = Vec::new();
    for value in arguments.values_of(&form.output_options) {
        files.extend(destination(value, if form.writes == Written::Last { operands } else { &[] }));
    }
    for word in operands {
        let output = word.text.find('=').map(|at| word.text.split_at(at + 1));
        let output = output.filter(|(key, _)| form.output_options.has(key));
        files.extend(output.map(|(_, path)| file(&path_within(word, path))));
    }
    match (form.writes, operands) {
        (Written::None, _) => {}
        (Written::All, _) => files.extend(operands.iter().map(|word| file(word))),
        (Written::First, _) => files.extend(operands.first().map(|word| file(word))),
        (Written::Last, _) if has(&form.output_options) => {}
        (Written::Last, [source]) => files.extend(destination(&Word::literal("."), &[source]).into_iter().skip(1)),
        (Written::Last, _) => {
            // What follows an option that is not listed may be its value, so the operand before it may be the last.
            let before_option = words.windows(2).filter(|pair| pair[1].text.starts_with('-')).map(|pair| &pair[0]);
            for word in operands.last().copied().into_iter().chain(before_option.take(limits::SHELL_NESTING)) {
                let at = operands.iter().position(|own| std::ptr::eq(*own, word)).filter(|at| *at > 0);
                files.extend(at.into_iter().flat_map(|at| destination(word, &operands[..at])));
            }
        }
    }
    files.dedup_by(|later, earlier| later.sources.is_empty() && later.word.text == earlier.word.text);
    files
}
