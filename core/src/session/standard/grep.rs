//! Grep: the files or lines that match a regular expression, found with ripgrep's crates.

use std::io;
use std::path::Path;

use grep_regex::{RegexMatcher, RegexMatcherBuilder};
use grep_searcher::{BinaryDetection, Searcher, SearcherBuilder, Sink, SinkContext, SinkMatch};
use ignore::overrides::{Override, OverrideBuilder};
use ignore::types::{Types, TypesBuilder};
use serde::Deserialize;
use serde_json::json;

use super::read::{describe, open};
use super::text::show_line;
use super::walk::{Found, Search, newest};
use super::{Output, ToolOutcome};
use crate::{files, limits};

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum OutputMode {
    #[default]
    FilesWithMatches,
    Content,
    Count,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct GrepInput {
    pattern: String,
    #[serde(default)]
    pub path: String,
    #[serde(default)]
    glob: String,
    #[serde(default, rename = "type")]
    file_type: String,
    #[serde(default)]
    output_mode: OutputMode,
    #[serde(default, rename = "-i")]
    ignores_case: bool,
    #[serde(rename = "-n")]
    numbers_lines: Option<bool>,
    #[serde(rename = "-A")]
    after: Option<u16>,
    #[serde(rename = "-B")]
    before: Option<u16>,
    #[serde(rename = "-C", alias = "context")]
    around: Option<u16>,
    #[serde(default)]
    multiline: bool,
    head_limit: Option<usize>,
    #[serde(default)]
    offset: usize,
}

impl GrepInput {
    pub fn check(&self) -> Result<(), String> {
        self.matcher().and(self.globs(Path::new(""))).and(self.types()).map(drop)
    }

    fn matcher(&self) -> Result<RegexMatcher, String> {
        let mut builder = RegexMatcherBuilder::new();
        builder.case_insensitive(self.ignores_case).multi_line(true).dot_matches_new_line(self.multiline);
        builder.crlf(true).line_terminator((!self.multiline).then_some(b'\n')).size_limit(limits::GREP_REGEX_BYTES);
        builder.build(&self.pattern).map_err(|error| {
            let advice = if self.pattern.contains("\\n") { "\nTo match across lines, set `multiline`." } else { "" };
            format!("`pattern` is not a regular expression that ripgrep takes: {error}{advice}")
        })
    }

    /// Blanks separate globs, and so do commas in a word that has no braces.
    fn globs(&self, base: &Path) -> Result<Override, String> {
        let mut builder = OverrideBuilder::new(base);
        let mut globs = self.glob.split_whitespace().flat_map(|word| word.split(|c| c == ',' && !word.contains('{')));
        let added = globs.try_for_each(|glob| builder.add(glob).map(drop));
        added.and_then(|()| builder.build()).map_err(|error| format!("`glob` is not valid: {error}."))
    }

    fn types(&self) -> Result<Types, String> {
        if self.file_type.is_empty() {
            return Ok(Types::empty());
        }
        let types = TypesBuilder::new().add_defaults().select(&self.file_type).build();
        types.map_err(|error| format!("`type` is not valid: {error}. Use `glob` instead."))
    }

    fn searcher(&self) -> Searcher {
        let has_lines = self.output_mode == OutputMode::Content;
        let context = |own: Option<u16>| own.or(self.around).filter(|_| has_lines).map_or(0, usize::from);
        SearcherBuilder::new()
            .binary_detection(BinaryDetection::quit(0))
            .heap_limit(Some(limits::GREP_BUFFER_BYTES))
            .multi_line(self.multiline)
            .line_number(has_lines && self.numbers_lines != Some(false))
            .before_context(context(self.before))
            .after_context(context(self.after))
            .build()
    }

    fn limit(&self) -> usize {
        match self.head_limit {
            None => limits::GREP_DEFAULT_RESULTS,
            Some(0) => limits::GREP_RESULTS,
            Some(limit) => limit.min(limits::GREP_RESULTS),
        }
    }
}

/// The lines of a result that `offset` and `head_limit` select. The others are only counted.
struct Page {
    offset: usize,
    limit: usize,
    lines: Vec<String>,
    bytes: usize,
    total: usize,
}

impl Page {
    fn push(&mut self, line: impl FnOnce() -> String) {
        if self.total >= self.offset && self.lines.len() < self.limit && self.bytes < limits::TOOL_OUTPUT_BYTES {
            let line = line();
            self.bytes += line.len() + 1;
            self.lines.push(line);
        }
        self.total += 1;
    }

    fn remark(&self) -> Option<String> {
        let (next, total) = (self.offset.saturating_add(self.lines.len()), self.total);
        (next < total).then(|| format!("[There are {total} results. To see more, give offset {next}.]"))
    }
}

/// Takes the matches of one file.
struct FileSink<'a> {
    mode: OutputMode,
    name: &'a str,
    page: &'a mut Page,
    matches: usize,
    /// A `--` must come before the next line, as it does between the groups that ripgrep prints.
    needs_separator: bool,
}

impl FileSink<'_> {
    fn add_line(&mut self, number: Option<u64>, mark: char, line: &[u8]) {
        if std::mem::take(&mut self.needs_separator) {
            self.page.push(|| "--".into());
        }
        self.page.push(|| {
            let number = number.map(|number| format!("{number}{mark}")).unwrap_or_default();
            format!("{}{mark}{number}{}", self.name, show_line(line, limits::GREP_LINE_CHARS))
        });
    }
}

impl Sink for FileSink<'_> {
    type Error = io::Error;

    fn matched(&mut self, _: &Searcher, found: &SinkMatch<'_>) -> io::Result<bool> {
        self.matches += 1;
        if self.mode == OutputMode::Content {
            for (line, index) in found.lines().zip(0..) {
                self.add_line(found.line_number().map(|first| first + index), ':', line);
            }
        }
        Ok(self.mode != OutputMode::FilesWithMatches)
    }

    fn context(&mut self, _: &Searcher, context: &SinkContext<'_>) -> io::Result<bool> {
        self.add_line(context.line_number(), '-', context.bytes());
        Ok(true)
    }

    fn context_break(&mut self, _: &Searcher) -> io::Result<bool> {
        self.needs_separator = true;
        Ok(true)
    }
}

pub(super) fn grep(search: &Search<'_>, input: &GrepInput) -> ToolOutcome {
    let (root, mut walk) = (search.root, search.walk()?);
    if !root.real.is_dir() {
        open(&root.real).map_err(|error| describe(root, &error))?;
    }
    // As in ripgrep, a glob with a slash starts from the current directory.
    let cwd = files::resolve(search.cwd);
    walk.overrides(input.globs(if root.real.starts_with(&cwd) { &cwd } else { &root.real })?).types(input.types()?);
    walk.parents(true).git_ignore(true).git_exclude(true).ignore(true).add_custom_ignore_filename(".rgignore");

    let (matcher, mut searcher, mode) = (input.matcher()?, input.searcher(), input.output_mode);
    let mut page = Page { offset: input.offset, limit: input.limit(), lines: Vec::new(), bytes: 0, total: 0 };
    let (has_context, mut matches, mut failures) = (searcher.before_context() + searcher.after_context() > 0, 0, 0);
    let matching = search.files(&walk, |_| true).filter(|file: &Found| {
        let needs_separator = has_context && page.total > 0;
        let mut sink = FileSink { mode, name: &file.name, page: &mut page, matches: 0, needs_separator };
        let searched =
            open(file.real()).and_then(|own| searcher.search_reader(&matcher, search.stop.guard(own), &mut sink));
        let count = sink.matches;
        if count > 0 && mode == OutputMode::Count {
            page.push(|| format!("{}:{count}", file.name));
        }
        (matches, failures) = (matches + count, failures + usize::from(searched.is_err()));
        count > 0
    });
    let wanted = input.offset.saturating_add(input.limit()).min(limits::GREP_RESULTS);
    let (names, file_count) = newest(matching, if mode == OutputMode::FilesWithMatches { wanted } else { 0 });
    if mode == OutputMode::FilesWithMatches {
        names.into_iter().for_each(|name| page.push(|| name));
        page.total = file_count;
    }

    let (content, count) = (page.lines.join("\n"), page.lines.len());
    let failed = (failures > 0).then(|| format!("[{failures} of the files could not be searched to the end.]"));
    let text = search.report(&content, "No matches found", page.remark().into_iter().chain(failed));
    let response = match mode {
        OutputMode::FilesWithMatches => {
            json!({"mode": "files_with_matches", "filenames": page.lines, "numFiles": count, "totalFiles": file_count})
        }
        OutputMode::Content => json!({
            "mode": "content", "numFiles": 0, "filenames": [], "content": content, "numLines": count,
            "totalLines": page.total,
        }),
        OutputMode::Count => {
            json!({"mode": "count", "numFiles": file_count, "filenames": [], "content": content, "numMatches": matches})
        }
    };
    Ok(Output::text(text, response))
}
