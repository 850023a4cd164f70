//! The checks on a command that only macOS and Windows need, since a program or a file has many names there.

use super::assess::{Assessor, abridge, note};
use super::command::Shell;
use super::shell::{FileUse, Part, Word, base_name};
use crate::platform::{SYSTEM, System};

/// On Windows, these run their arguments in a language that is not analysed.
const FOREIGN_SHELLS: &[&str] = &["cmd", "start", "wsl"];

impl Assessor<'_> {
    pub fn restrict_spellings(&mut self, shell: Shell, part: &Part) {
        if let Some(word) = part.words.iter().find(|word| SYSTEM.names_a_share(&word.text)) {
            self.doubt_meaning(word);
        }
        for &start in &part.programs {
            let (word, program) = (&part.words[start], SYSTEM.program(&part.words[start].text));
            if !word.has_hole() && program != ":" && SYSTEM.is_uncertain(&program) {
                self.doubt_meaning(word);
            }
            // The tables know `rm` and `nice`, and have said nothing about `RM` or `nice.exe`.
            let is_respelt = program != base_name(&word.text);
            if is_respelt {
                let arguments = part.words[start + 1..].iter().map(|word| &*word.text);
                let reading = [&*program].into_iter().chain(arguments).collect::<Vec<_>>().join(" ");
                self.restrict_text(shell, &reading, &part.written(0));
                if matches!(&*program, "rm" | "rmdir") {
                    self.doubt_meaning(word);
                }
            }
            let is_unanalysed = is_respelt || (SYSTEM == System::Windows && FOREIGN_SHELLS.contains(&&*program));
            let is_respelt_in = |prefix: &str| {
                let named = prefix.split(' ').next().unwrap_or_default();
                named != word.text && named != program && SYSTEM.program(named) == program
            };
            let mut rules = self.gate.restrictions();
            if let Some(rule) =
                rules.find(|rule| is_unanalysed || rule.command(shell).is_some_and(|own| is_respelt_in(own.prefix())))
            {
                self.doubt(rule, "a program that this system also runs under another name");
            }
        }
    }

    /// Whether Windows may read the operand otherwise than we would. PowerShell has no `/c/` for a drive.
    pub fn is_uncertain(&mut self, file: &FileUse) -> bool {
        let word = &file.word;
        let is_uncertain = SYSTEM == System::Windows
            && match self.call.tool {
                "PowerShell" => SYSTEM.is_uncertain(&word.raw),
                // Globs are expanded with no regard to drives or backslashes.
                _ if word.is_glob() && (word.text.starts_with('/') || word.text.contains([':', '\\'])) => true,
                _ => !word.has_hole() && SYSTEM.is_uncertain(&SYSTEM.to_native(&word.text)),
            };
        if is_uncertain && !file.is_a_guess {
            self.doubt_meaning(word);
        }
        is_uncertain
    }

    fn doubt_meaning(&mut self, word: &Word) {
        note(&mut self.found.doubted, || format!("it is not certain what {} means on this system", abridge(&word.raw)));
    }
}
