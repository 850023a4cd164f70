//! Sorts a program's words into options and operands, as `getopt` would.

use super::programs::Names;
use super::{HOLE, Word};

pub(super) struct Arguments<'a> {
    pub options: Vec<(String, Option<Word>)>,
    pub operands: Vec<&'a Word>,
    /// How many operands come before `--`, if that is there.
    pub dashes: Option<usize>,
    /// Every option is a listed one, and no expansion can add another.
    pub are_understood: bool,
    /// No expansion can add an option or an operand.
    pub are_fixed: bool,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Syntax<'a> {
    pub flags: &'a [&'a Names],
    pub valued: &'a [&'a Names],
    /// Those of `valued` that take a second value.
    pub pairs: Option<&'a Names>,
    /// Those of `flags` that take the rest of their word as a value, as in `-Iseconds`.
    pub joined: Option<&'a Names>,
    /// Each letter of a cluster takes its value from the words that follow, and never from the cluster.
    pub values_follow: bool,
    /// The start of a long option in `valued` takes a value as the whole does.
    pub abbreviates: bool,
    /// The first operand ends the options, as with a wrapper.
    pub stops_at_operand: bool,
}

impl<'a> Arguments<'a> {
    pub fn read(words: &'a [Word], syntax: &Syntax<'_>) -> Self {
        let mut arguments =
            Self { options: Vec::new(), operands: Vec::new(), dashes: None, are_understood: true, are_fixed: true };
        let mut words = words.iter();
        while let Some(word) = words.next() {
            if word.text == "--" {
                arguments.dashes = Some(arguments.operands.len());
                break;
            }
            if word.text.len() > 1 && word.text.starts_with('-') && !word.splits {
                arguments.read_option(word, &mut words, syntax);
                continue;
            }
            arguments.operands.push(word);
            if syntax.stops_at_operand {
                break;
            }
            arguments.are_fixed &= !word.splits && !word.text.starts_with(HOLE);
        }
        arguments.operands.extend(words);
        arguments.are_understood &= arguments.are_fixed;
        arguments
    }

    fn read_option(&mut self, word: &Word, rest: &mut std::slice::Iter<'a, Word>, syntax: &Syntax<'_>) {
        let is_in = |lists: &[&Names], name: &str| lists.iter().any(|names| names.has(name));
        // Gives whether the option took a value.
        let mut add = |name: &str, joined: Option<&str>| {
            let takes_value = is_in(syntax.valued, name)
                || (syntax.abbreviates && syntax.valued.iter().any(|names| names.has_abbreviated(name)));
            let value = match joined {
                _ if !takes_value && !name.starts_with("--") => None,
                None if !takes_value => None,
                Some(value) if word.is_glob() => Some(Word { raw: value.to_owned(), ..Word::literal("\0") }),
                Some(value) => Some(Word::literal(value)),
                None => rest.next().cloned().inspect(|value| {
                    let is_option_like = value.text.starts_with("--") || value.text.starts_with(HOLE);
                    self.are_fixed &= !value.splits && !value.is_glob();
                    self.are_understood &= !is_option_like;
                }),
            };
            if syntax.pairs.is_some_and(|pairs| pairs.has(name)) {
                let second = rest.next();
                self.are_fixed &= second.is_some_and(|value| !value.splits && !value.is_glob());
                self.options.push((name.to_owned(), second.cloned()));
            }
            self.are_understood &= takes_value || is_in(syntax.flags, name);
            self.options.push((name.to_owned(), value));
            takes_value
        };
        if word.text.starts_with("--") {
            let (name, joined) =
                word.text.split_once('=').map_or((&*word.text, None), |(name, value)| (name, Some(value)));
            add(name, joined);
            return;
        }
        for (at, letter) in word.text.char_indices().skip(1) {
            let counts = letter.is_ascii_digit() && is_in(syntax.flags, "-#");
            let joined = Some(&word.text[at + letter.len_utf8()..]).filter(|joined| !joined.is_empty());
            let (name, joined) = (format!("-{letter}"), joined.filter(|_| !syntax.values_follow));
            let ends_word = syntax.joined.is_some_and(|names| names.has(&name)) && !word.has_hole();
            if !counts && (add(&name, joined) || ends_word) && !syntax.values_follow {
                break;
            }
        }
    }

    pub fn has_any(&self, names: &Names) -> bool {
        self.options.iter().any(|(name, _)| names.has_abbreviated(name))
    }

    pub fn values_of(&self, names: &Names) -> impl Iterator<Item = &Word> {
        self.options.iter().filter(|(name, _)| names.has_abbreviated(name)).filter_map(|(_, value)| value.as_ref())
    }
}
