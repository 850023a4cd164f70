//! Which words may be files that a program writes, for programs that no table allows.

use super::arguments::{Arguments, Syntax};
use super::mentions::path_within;
use super::programs::{Names, Writer, Written};
use super::{FileUse, Mention, Site, Word, runners};
use crate::limits;
use crate::paths::{Access, Reach};
use crate::rules::runs_any_code;

const OUTPUT_OPTIONS: &[&str] = &[
    "--out",
    "--out-dir",
    "--out-file",
    "--outDir",
    "--outFile",
    "--outdir",
    "--outfile",
    "--output",
    "--output-dir",
    "--output-file",
    "-o",
    "-out",
];
const REWRITING_FLAGS: &[&str] = &["--fix", "--in-place", "--write"];

/// Returns the possible writes of the program `name`. `words` follow it. If no table describes the program
/// (`is_unlisted`), it is taken to follow the usual conventions.
pub(super) fn writes(name: &str, words: &[Word], is_unlisted: bool, site: &Site<'_>) -> Vec<FileUse> {
    let programs = site.setting.programs;
    let by_subcommand =
        words.split_first().and_then(|(first, rest)| Some((programs.writer(&format!("{name} {}", first.text))?, rest)));
    let mut files: Vec<_> = match by_subcommand.or_else(|| Some((programs.writer(name)?, words))) {
        Some((forms, words)) => forms.iter().flat_map(|form| writes_in_form(form, words, site)).collect(),
        None if is_unlisted && !programs.takes_only_text(name) && !runners::is_runner(name, words, programs) => {
            writes_by_convention(name, words, site)
        }
        None => return Vec::new(),
    };
    files.retain(|file| {
        let text = &file.word.text;
        !matches!(&**text, "" | "-") && !text.starts_with("/dev/") && text.len() <= limits::PATH_BYTES
    });
    files
}

/// Most programs write the value of `--output`, and rewrite their operands under `--write` or `--fix`.
fn writes_by_convention(name: &str, words: &[Word], site: &Site<'_>) -> Vec<FileUse> {
    let is_output = |option: &str| OUTPUT_OPTIONS.contains(&option);
    // An interpreter's operand is its script, and the flags after that are the script's own.
    let rewrites = words.iter().any(|word| REWRITING_FLAGS.contains(&&*word.text))
        && !matches!(name, "source" | ".")
        && !runs_any_code(name);
    let mut paths = Vec::new();
    for (at, word) in words.iter().enumerate() {
        let before = at.checked_sub(1).map_or("", |before| &words[before].text);
        let is_value = before.starts_with('-') && !REWRITING_FLAGS.contains(&before) && before != "--";
        match word.text.split_once('=') {
            Some((option, path)) => paths.extend(is_output(option).then(|| path_within(word, path))),
            None if word.text.starts_with('-') => {}
            None => paths.extend((is_output(before) || (rewrites && !is_value)).then(|| word.clone())),
        }
    }
    // In `-o json`, the value is a format.
    paths.retain(|path| path.text.contains(['/', '.']));
    paths.into_iter().map(|path| FileUse::mentioned(path, Access::Write, Mention::Name, site.directories)).collect()
}

fn writes_in_form(form: &Writer, words: &[Word], site: &Site<'_>) -> Vec<FileUse> {
    // In `tar cfz out`, the first word holds options, whose values follow it.
    let is_bundled = form.bundles && words.first().is_some_and(|first| !first.text.starts_with('-'));
    let dashed = is_bundled.then(|| [&[Word::literal(&format!("-{}", words[0].text))], &words[1..]].concat());
    let words = dashed.as_deref().unwrap_or(words);
    let valued = [&form.options, &form.output_options];
    let syntax = Syntax {
        valued: &valued,
        values_follow: is_bundled,
        abbreviates: true,
        stops_at_operand: form.stops_at_operand,
        ..Syntax::default()
    };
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
