//! Reads the arguments of `find`.

use super::Word;
use crate::limits;
use crate::paths::FileKind;
use crate::reach::{NameGlob, Test};

const LEADING_OPTIONS: &[&str] = &["--", "-E", "-H", "-L", "-P", "-s", "-x"];
/// These are always true, and take no value.
const OPTIONS: &str = "-daystart -ignore_readdir_race -mount -noleaf -nowarn -quit -true -xdev";
/// These test something that is not modelled, and take no value.
const PLAIN_TESTS: &str = "-empty -executable -nogroup -nouser -readable -writable";
/// These test something that is not modelled, and take one value.
const VALUED_TESTS: &str = "-amin -anewer -atime -cmin -cnewer -ctime -fstype -gid -group -ilname -inum -iregex -links \
    -lname -mmin -mtime -newer -newerat -newerct -newermt -perm -regex -regextype -samefile -size -uid -used -user -xtype";

/// What a `find` looks for, and what it does with it.
#[derive(Clone, Default)]
pub(super) struct Search<'a> {
    pub roots: Vec<Word>,
    /// `None` if the expression is not understood, or does more than print and `-exec`.
    pub test: Option<Test>,
    pub max_depth: usize,
    pub follows_links: bool,
    /// The words of each `-exec`.
    pub commands: Vec<&'a [Word]>,
    /// The actions that print, such as `-print0`.
    pub outputs: Vec<&'a str>,
    /// The words that are yet to be read.
    rest: &'a [Word],
    /// With `-depth` or `-mindepth`, a `-prune` may not take effect.
    may_not_prune: bool,
    /// The roots are printed otherwise than they are written.
    has_unknown_root: bool,
}

fn is_among(names: &str, name: &str) -> bool {
    names.split(' ').any(|own| own == name)
}

impl<'a> Search<'a> {
    pub fn read(words: &'a [Word]) -> Self {
        let (options, words) =
            words.split_at(words.iter().take_while(|own| LEADING_OPTIONS.contains(&&*own.text)).count());
        let is_root = |word: &&Word| !word.text.starts_with('-') && !matches!(&*word.text, "!" | "(" | ")");
        let (roots, rest) = words.split_at(words.iter().take_while(is_root).count());
        let mut search = Self {
            roots: if roots.is_empty() { vec![Word::literal(".")] } else { roots.to_vec() },
            max_depth: usize::MAX,
            follows_links: options.iter().any(|option| option.text == "-L"),
            rest,
            may_not_prune: rest.iter().any(|word| matches!(&*word.text, "-depth" | "-mindepth")),
            has_unknown_root: roots
                .iter()
                .any(|root| root.in_home || root.raw.contains('$') || root.text.ends_with('/')),
            ..Self::default()
        };
        let test = if rest.is_empty() { Some(Test::Always(true)) } else { search.alternatives(0) };
        let is_understood = search.rest.is_empty() && words.iter().all(|word| word.fixed().is_some());
        let prints_by_default = search.outputs.is_empty() && search.commands.is_empty();
        search.test = test.filter(|_| is_understood).map(|test| match prints_by_default {
            true => Test::All(vec![test, Test::Select]),
            false => test,
        });
        search
    }

    fn next(&mut self) -> Option<&'a str> {
        self.rest.split_off_first().map(|word| &*word.text)
    }

    fn is_at(&self, texts: &[&str]) -> bool {
        self.rest.first().is_some_and(|word| texts.contains(&&*word.text))
    }

    fn skip(&mut self, texts: &[&str]) -> bool {
        self.is_at(texts) && self.next().is_some()
    }

    fn alternatives(&mut self, depth: usize) -> Option<Test> {
        let mut alternatives = Vec::new();
        while alternatives.is_empty() || self.skip(&["-o", "-or"]) {
            let mut all = vec![self.primary(depth)?];
            while !self.rest.is_empty() && !self.is_at(&["-o", "-or", ")"]) {
                self.skip(&["-a", "-and"]);
                all.push(self.primary(depth)?);
            }
            alternatives.push(Test::All(all));
        }
        Some(Test::Any(alternatives))
    }

    fn primary(&mut self, depth: usize) -> Option<Test> {
        let name = self.next().filter(|_| depth < limits::SHELL_NESTING)?;
        Some(match name {
            "!" | "-not" => Test::Not(self.primary(depth + 1)?.into()),
            "(" => self.alternatives(depth + 1).filter(|_| self.skip(&[")"]))?,
            "-name" | "-iname" => Test::Name(NameGlob::new(self.next()?, name == "-iname")),
            "-path" | "-ipath" | "-wholename" | "-iwholename" => {
                let glob = self.next()?;
                match self.has_unknown_root {
                    true => Test::Unknown,
                    false => Test::Path(NameGlob::new(glob, name.starts_with("-i"))),
                }
            }
            "-type" => match self.next()? {
                "f" if !self.follows_links => Test::Kind(FileKind::File),
                "d" if !self.follows_links => Test::Kind(FileKind::Folder),
                _ => Test::Unknown,
            },
            "-maxdepth" => {
                self.max_depth = self.next()?.parse().unwrap_or(usize::MAX);
                Test::Always(true)
            }
            "-mindepth" => self.next().map(|_| Test::Always(true))?,
            "-prune" if !self.may_not_prune => Test::Prune,
            "-prune" | "-depth" => Test::Always(true),
            "-false" => Test::Always(false),
            "-print" | "-print0" | "-ls" | "-printf" => {
                self.outputs.push(name);
                (name != "-printf" || self.next().is_some()).then_some(Test::Select)?
            }
            "-exec" => {
                let rest = self.rest;
                let end = (1..rest.len())
                    .find(|&at| rest[at].text == ";" || (rest[at].text == "+" && rest[at - 1].text == "{}"))?;
                self.commands.push(&rest[..end]);
                self.rest = &rest[end + 1..];
                Test::All(vec![Test::Select, Test::Unknown])
            }
            _ if is_among(OPTIONS, name) => Test::Always(true),
            _ if is_among(PLAIN_TESTS, name) => Test::Unknown,
            _ if is_among(VALUED_TESTS, name) => self.next().map(|_| Test::Unknown)?,
            _ => return None,
        })
    }
}
