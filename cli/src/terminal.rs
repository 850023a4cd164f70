//! The one way to the terminal. Only a [`Text`] can be printed, and whatever goes into one is made harmless.

use std::io::{self, Write};

use agentcore::{Finding, Severity};
use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use anstream::AutoStream;
use anstyle::{AnsiColor, Style};
use serde_json::Value;
use tabwriter::TabWriter;

pub const PLAIN: Style = Style::new();
pub const STRONG: Style = Style::new().bold();
pub const FAINT: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default().bold();
pub const DOUBTFUL: Style = AnsiColor::Yellow.on_default().bold();
pub const BAD: Style = AnsiColor::Red.on_default().bold();

/// Controls, C1 among them, and the characters that reorder text, break a line or carry text that nobody sees.
fn is_unsafe(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
        || matches!(character, '\u{e0000}'..='\u{e007f}' | '\u{fffe}' | '\u{ffff}')
}

/// As one line, so that it cannot pass for output of ours.
pub fn harmless(text: &str) -> String {
    let shown = |character| match character {
        '\n' => '↵',
        '\t' => ' ',
        _ if is_unsafe(character) => char::REPLACEMENT_CHARACTER,
        _ => character,
    };
    text.chars().map(shown).collect()
}

/// Harmless text, with our own colours.
#[derive(Clone, Default)]
pub struct Text(String);

impl<T: AsRef<str>> From<T> for Text {
    fn from(text: T) -> Self {
        Self(harmless(text.as_ref()))
    }
}

impl Text {
    pub fn styled(style: Style, text: impl AsRef<str>) -> Self {
        Self(format!("{style}{}{style:#}", harmless(text.as_ref())))
    }

    /// Keeps line breaks and tabs.
    pub fn block(text: &str) -> Self {
        Self::lines(text.lines().map(|line| Self(line.split('\t').map(harmless).collect::<Vec<_>>().join("\t"))))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn and(mut self, more: impl Into<Self>) -> Self {
        self.0.push_str(&more.into().0);
        self
    }

    pub fn lines(lines: impl IntoIterator<Item = Self>) -> Self {
        Self(lines.into_iter().map(|line| line.0).collect::<Vec<_>>().join("\n"))
    }

    /// Those that are not empty, with blank lines between.
    pub fn paragraphs(all: impl IntoIterator<Item = Self>) -> Self {
        Self(all.into_iter().map(|text| text.0).filter(|text| !text.is_empty()).collect::<Vec<_>>().join("\n\n"))
    }

    pub fn indented(self) -> Self {
        Self::lines(self.0.lines().map(|line| Self(if line.is_empty() { String::new() } else { format!("  {line}") })))
    }

    /// Nothing, if `body` is empty.
    pub fn section(title: &str, body: Self) -> Self {
        if body.is_empty() { body } else { Self::lines([Self::styled(STRONG, title), body.indented()]) }
    }

    /// In aligned columns.
    pub fn table(rows: impl IntoIterator<Item = Vec<Self>>) -> Self {
        let mut table = TabWriter::new(Vec::new()).ansi(true).minwidth(0);
        for row in rows {
            let cells: Vec<_> = row.into_iter().map(|cell| cell.0).collect();
            writeln!(table, "{}", cells.join("\t")).expect("memory takes any write");
        }
        let bytes = table.into_inner().expect("memory takes any write");
        Self::lines(String::from_utf8_lossy(&bytes).lines().map(|line| Self(line.trim_end().to_owned())))
    }

    /// As a compiler shows it.
    pub fn finding(finding: &Finding, message: &str, path: Option<&str>) -> Self {
        let Finding { diagnostic, help, excerpt } = finding;
        let level = if diagnostic.severity == Severity::Error { Level::ERROR } else { Level::WARNING };
        let mut group = Group::with_title(level.primary_title(harmless(message)).id(diagnostic.code.to_string()));
        group = match (path.map(harmless), diagnostic.line.map(|line| line as usize), excerpt) {
            (path, Some(line), Some(excerpt)) => {
                let [before, marked, after] =
                    [&excerpt.before, &excerpt.marked, &excerpt.after].map(|piece| harmless(piece));
                let mark = AnnotationKind::Primary.span(before.len()..before.len() + marked.len());
                group.element(Snippet::source(before + &marked + &after).path(path).line_start(line).annotation(mark))
            }
            (Some(path), Some(line), _) => group.element(Origin::path(path).line(line)),
            (Some(path), None, _) => group.element(Origin::path(path)),
            (None, ..) => group,
        };
        Self(Renderer::styled().render(&[group.element(Level::HELP.message(harmless(help)))]))
    }

    pub fn without_colour(&self) -> String {
        anstream::adapter::strip_str(&self.0).to_string()
    }
}

/// A reader that has gone away, as `head` does, is no error.
fn write(mut stream: impl Write, text: &str) {
    if !text.is_empty() {
        drop(writeln!(stream, "{text}"));
    }
}

/// Colour is dropped unless this is a terminal that wants it.
pub fn print(text: &Text) {
    write(AutoStream::auto(io::stdout().lock()), &text.0);
}

/// To stderr.
pub fn note(text: &Text) {
    write(AutoStream::auto(io::stderr().lock()), &text.0);
}

/// The value stays the same: what is unsafe is escaped.
pub fn print_json(value: &Value) {
    let mut json = String::new();
    for character in value.to_string().chars() {
        match is_unsafe(character) {
            true => json.extend(character.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}"))),
            false => json.push(character),
        }
    }
    write(io::stdout().lock(), &json);
}
