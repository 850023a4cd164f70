//! The specifier of a `Bash(..)` or `PowerShell(..)` rule.

use super::wildcard::Wildcard;
use crate::SYSTEM;
use crate::shell::{self, Shell, SimpleCommand};

/// Allowing any arguments to one of these allows any code.
const RUNNERS: &str = "Rscript bash bun bundle bunx cargo dash deno env eval exec fish go invoke-expression ksh lua node npm \
    npx perl php pipenv pipx pnpm poetry powershell pwsh python ruby sh ssh start-process sudo tsx uv uvx xargs yarn zsh";

/// Whether these words, such as `python3 -c` or `npm run`, leave it open what is run.
pub(crate) fn runs_any_code(words: &str) -> bool {
    let mut words = words.split_whitespace();
    words.next().is_none_or(|program| {
        let name = shell::base_name(program).trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
        RUNNERS.split(' ').any(|runner| runner == name)
    }) && words.all(|word| {
        (word.starts_with('-') && !word.starts_with("--")) || matches!(word, "run" | "exec" | "dlx" | "x" | "--eval")
    })
}

#[derive(Clone, Debug)]
pub(crate) struct CommandPattern {
    pub shell: Shell,
    /// It matches if any of these does: `ls *` is `ls *` or `ls`.
    forms: Vec<Wildcard>,
    pub is_exact: bool,
    /// It holds an operator, which no single part of a command does.
    pub spans_parts: bool,
}

/// Splits at each star. With `unescape`, `\*`, `\(`, `\)` and `\\` lose their backslash; `\*` is never a wildcard.
fn pieces(pattern: &str, unescape: bool) -> Vec<String> {
    let (mut pieces, mut piece) = (Vec::new(), String::new());
    let mut characters = pattern.chars().peekable();
    while let Some(character) = characters.next() {
        match (character, (character == '\\').then(|| characters.next_if(|next| "*()\\".contains(*next))).flatten()) {
            ('*', _) => pieces.push(std::mem::take(&mut piece)),
            (_, Some(escaped)) if unescape => piece.push(escaped),
            (_, escaped) => piece.extend([character].into_iter().chain(escaped)),
        }
    }
    pieces.push(piece);
    pieces
}

impl CommandPattern {
    pub fn new(shell: Shell, specifier: &str) -> Self {
        let mut pattern = specifier
            .strip_suffix(":*")
            .map_or_else(|| specifier.to_owned(), |prefix| format!("{} *", prefix.trim_end()));
        if shell == Shell::PowerShell {
            pattern = pattern.to_lowercase().replace('\\', "/");
            let (name, arguments) = pattern.split_at(pattern.find(' ').unwrap_or(pattern.len()));
            pattern = shell::powershell_name(name) + arguments;
        }
        let mut forms = Vec::new();
        for unescape in [false, true] {
            let pieces = pieces(&pattern, unescape);
            let bare = match &pieces[..] {
                [prefix, end] if end.is_empty() => prefix.strip_suffix(' ').map(|bare| vec![bare.to_owned()]),
                _ => None,
            };
            forms.extend([pieces].into_iter().chain(bare).map(Wildcard::from_pieces));
            if !pattern.contains('\\') {
                break;
            }
        }
        let is_exact = forms[0].is_exact();
        Self { shell, forms, is_exact, spans_parts: pattern.contains(['|', ';', '&', '>', '<']) }
    }

    pub fn matches(&self, text: &str) -> bool {
        self.forms.iter().any(|form| form.matches(text))
    }

    pub fn may_match(&self, text: &str) -> bool {
        self.forms.iter().any(|form| form.may_match(text))
    }

    /// The literal text before the first star.
    pub fn prefix(&self) -> &str {
        self.forms[0].prefix()
    }

    /// Text that every match starts with, in each of its forms.
    pub fn start(&self) -> &str {
        self.prefix().split('\\').next().unwrap_or_default().trim_end_matches(' ')
    }

    /// Whether it says more than a program's name.
    pub fn tests_arguments(&self) -> bool {
        let prefix = self.prefix().trim_end();
        prefix.contains(' ') || !self.matches(prefix)
    }

    /// Returns whether it names one of the command's programs in a spelling that only this system takes for the same.
    pub fn respells(&self, command: &SimpleCommand) -> bool {
        let named = self.prefix().split(' ').next().unwrap_or_default();
        command.programs.iter().map(|&start| &command.words[start].text).any(|word| {
            let program = SYSTEM.program(word);
            named != word && named != program && SYSTEM.program(named) == program
        })
    }

    pub fn allows_any_code(&self) -> bool {
        !self.is_exact && runs_any_code(self.prefix())
    }

    /// As in `git * main`, which also matches `git -c core.pager=evil log main`.
    pub fn has_star_for_subcommand(&self) -> bool {
        self.prefix().strip_suffix(' ').is_some_and(|program| !program.contains(' ') && !self.matches(program))
    }
}
