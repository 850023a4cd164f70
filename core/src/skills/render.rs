//! Fills in a skill's arguments and variables, in one pass, so that no value is ever read as a placeholder.

use std::path::Path;

use super::quoting::CommandText;
use super::{Skill, inline};
use crate::limits;
use crate::wire::Effort;

pub(crate) struct Values<'a> {
    pub arguments: &'a str,
    pub session_id: &'a str,
    pub project: &'a Path,
    pub effort: Option<Effort>,
}

pub(crate) enum Piece {
    Text(String),
    /// Inline shell, to be replaced by its output.
    Command(String),
}

impl Piece {
    pub fn text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    pub fn command(&self) -> Option<&str> {
        if let Self::Command(command) = self { Some(command) } else { None }
    }
}

enum Token<'a> {
    Source(&'a str),
    /// Its text, and its words for where a shell would split it.
    Value(&'a str, &'a [&'a str]),
}

struct Renderer<'a> {
    skill: &'a Skill,
    values: &'a Values<'a>,
    words: Vec<&'a str>,
    has_used_arguments: bool,
    inserted_bytes: usize,
}

fn is_name_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

impl Skill {
    /// The value of `${name}` in its body or its `allowed-tools`, if that is a folder.
    pub fn folder_variable(&self, name: &str, project: &Path) -> Option<String> {
        let folder = match name {
            "CLAUDE_PROJECT_DIR" => project,
            "CLAUDE_SKILL_DIR" => self.folder.as_ref()?,
            _ => self.plugin.as_ref()?.folders().find(|(own, _)| *own == name)?.1,
        };
        Some(folder.to_string_lossy().into_owned())
    }
}

impl Renderer<'_> {
    fn variable(&self, name: &str) -> Option<String> {
        match self.skill.plugin.as_ref().and_then(|plugin| plugin.option(name)) {
            Some(option) => Some(option.shown()),
            None if name == "CLAUDE_EFFORT" => self.values.effort.map(|effort| effort.to_string()),
            None if name == "CLAUDE_SESSION_ID" => Some(self.values.session_id.to_owned()),
            None => self.skill.folder_variable(name, self.values.project),
        }
    }

    /// If an argument placeholder starts `after` a `$`: its length, and its position unless it is all of them.
    fn argument(&self, after: &str) -> Option<(usize, Option<usize>, bool)> {
        let name = &after[..after.find(|c| !is_name_character(c)).unwrap_or(after.len())];
        if let Some(position) = self.skill.argument_names.iter().position(|own| own == name) {
            return Some((name.len(), Some(position), true));
        }
        let Some(rest) = after.strip_prefix("ARGUMENTS") else {
            return Some((name.len(), Some(name.parse().ok()?), false));
        };
        let digits =
            rest.strip_prefix('[').map(|rest| rest.split_at(rest.bytes().take_while(u8::is_ascii_digit).count()));
        let indexed = digits
            .filter(|(_, rest)| rest.starts_with(']'))
            .and_then(|(digits, _)| Some((digits.len() + 2, digits.parse().ok()?)));
        Some((
            "ARGUMENTS".len() + indexed.map_or(0, |(length, _)| length),
            indexed.map(|(_, position)| position),
            false,
        ))
    }

    fn substitute(
        &mut self,
        source: &str,
        mut emit: impl FnMut(Token<'_>) -> Result<(), String>,
    ) -> Result<(), String> {
        let mut done = 0;
        for (at, _) in source.match_indices('$') {
            let (before, after) = (source.get(done..at), &source[at + 1..]);
            let Some(before) = before else { continue };
            let name = after
                .strip_prefix('{')
                .map(|rest| rest.split_at(rest.find(|c| !is_name_character(c) && c != '.').unwrap_or(0)));
            if let Some((name, value)) =
                name.filter(|(_, rest)| rest.starts_with('}')).and_then(|(name, _)| Some((name, self.variable(name)?)))
            {
                emit(Token::Source(before))?;
                emit(Token::Value(&value, &[&value]))?;
                done = at + name.len() + 3;
                continue;
            }
            let Some((length, position, is_named)) = self.argument(after) else { continue };
            if before.ends_with('\\') && !before.ends_with(r"\\") {
                emit(Token::Source(&before[..before.len() - 1]))?;
                done = at;
                continue;
            }
            let (text, words) = match position.map(|position| self.words.get(position..=position)) {
                None => (self.values.arguments, &self.words[..]),
                Some(Some(word)) => (word[0], word),
                Some(None) if is_named => ("", &[][..]),
                Some(None) => continue,
            };
            emit(Token::Source(before))?;
            emit(Token::Value(text, words))?;
            self.inserted_bytes += text.len();
            if self.inserted_bytes > limits::RENDERED_BYTES {
                return Err(format!("the arguments fill more than {} MiB of the skill", limits::RENDERED_BYTES >> 20));
            }
            self.has_used_arguments = true;
            done = at + 1 + length;
        }
        emit(Token::Source(&source[done..]))
    }

    fn text(&mut self, source: &str) -> Result<Piece, String> {
        let mut text = String::with_capacity(source.len());
        self.substitute(source, |(Token::Source(piece) | Token::Value(piece, _))| {
            text.push_str(piece);
            Ok(())
        })?;
        Ok(Piece::Text(text))
    }

    fn command(&mut self, source: &str) -> Result<Piece, String> {
        let mut command = if self.skill.uses_powershell { CommandText::foreign() } else { CommandText::default() };
        self.substitute(source, |token| match token {
            Token::Value(whole, words) => command.push_value(whole, words),
            Token::Source(source) => {
                command.push_source(source);
                Ok(())
            }
        })?;
        Ok(Piece::Command(command.text))
    }
}

/// Splits with shell quoting, or at blanks if a quote is left open.
pub(crate) fn split_words(arguments: &str) -> Vec<String> {
    // `#123` is an issue here, not a comment. No argument holds a NUL.
    let words = shlex::split(&arguments.replace('#', "\0"))
        .map(|words| words.iter().map(|word| word.replace('\0', "#")).collect());
    words.unwrap_or_else(|| arguments.split_whitespace().map(str::to_owned).collect())
}

/// With a `notice`, that stands in place of each inline command. Fails if a value cannot be put into one safely.
pub(crate) fn render(skill: &Skill, values: &Values<'_>, notice: Option<&str>) -> Result<Vec<Piece>, String> {
    let words = split_words(values.arguments);
    let mut renderer = Renderer {
        skill,
        values,
        words: words.iter().map(String::as_str).collect(),
        has_used_arguments: false,
        inserted_bytes: 0,
    };
    let base = skill.folder.as_ref().map(|folder| format!("Base directory for this skill: {}\n\n", folder.display()));
    let mut pieces: Vec<_> = base.map(Piece::Text).into_iter().collect();
    for span in inline::split(skill.body.text()) {
        pieces.push(match (span.is_command, notice) {
            (false, _) => renderer.text(span.text)?,
            (true, Some(notice)) => Piece::Text(notice.to_owned()),
            (true, None) => renderer.command(span.text)?,
        });
    }
    if !renderer.has_used_arguments && !values.arguments.trim().is_empty() {
        pieces.push(Piece::Text(format!("\n\nARGUMENTS: {}", values.arguments)));
    }
    Ok(pieces)
}
