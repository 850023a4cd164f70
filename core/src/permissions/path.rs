//! The specifier of a `Read(..)` or `Edit(..)` rule, and the forms of a path that it is tested against.

use std::path::{Path, PathBuf};

use glob::Pattern;

use crate::platform::{SYSTEM, System};
use crate::{files, limits};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Access {
    Read,
    Write,
}

/// How much of a folder a use of it covers.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Reach {
    Itself,
    Tree,
    /// The tree, and wherever its links lead.
    Linked,
    /// What ripgrep would search, with this `--glob` if any.
    Unignored(Option<String>),
}

/// The directories that rules start from, as real paths.
#[derive(Clone, Debug)]
pub(crate) struct Anchors {
    pub start: PathBuf,
    pub home: PathBuf,
    /// Those of the two that the host named through a link, and where they lead.
    aliases: Vec<(PathBuf, PathBuf)>,
}

/// One path, in every form that a rule might mean.
#[derive(Clone, Debug)]
pub(crate) struct Location {
    /// As it was named. Never empty.
    pub named: Vec<PathBuf>,
    /// Where it leads. A tool may remove `..` before or after links are followed, so there can be two.
    pub real: Vec<PathBuf>,
}

impl Location {
    pub fn forms(&self) -> impl Iterator<Item = &Path> {
        self.named.iter().chain(self.real.iter().filter(|real| !self.named.contains(real))).map(PathBuf::as_path)
    }

    pub fn name(&self) -> String {
        self.named[0].to_string_lossy().into_owned()
    }
}

impl Anchors {
    pub fn new(start: &Path, home: &Path) -> Self {
        let [start, home] = [start, home].map(|given| (files::normalize(given), files::resolve(given)));
        let aliases = [&start, &home].into_iter().filter(|(given, real)| given != real).cloned().collect();
        Self { start: start.1, home: home.1, aliases }
    }

    /// Makes a path from a file or a tool absolute, expanding `~`.
    pub fn absolute(&self, path: &str, from: &Path) -> PathBuf {
        Path::new(path).strip_prefix("~").map_or_else(|_| from.join(path), |below| self.home.join(below))
    }

    pub fn locate(&self, absolute: &Path) -> Location {
        let normal = files::normalize(absolute);
        if files::is_uncertain(absolute) || files::is_uncertain(&normal) {
            return Location { named: vec![normal], real: vec![files::UNRESOLVED.into()] };
        }
        let mut real = vec![files::resolve(&normal)];
        if absolute.iter().any(|name| name == "..") {
            real.push(files::resolve(absolute));
            real.dedup();
        }
        if real.iter().any(|real| files::is_uncertain(real)) {
            real.push(files::UNRESOLVED.into());
        }
        let rebased = self.aliases.iter().find_map(|(given, real)| Some(real.join(normal.strip_prefix(given).ok()?)));
        Location { named: [normal].into_iter().chain(rebased).collect(), real }
    }
}

/// How a pattern is read.
#[derive(Clone, Copy)]
pub(super) struct Reading {
    /// Ignore case and follow links in the pattern, so that no other spelling gets past it.
    pub is_wide: bool,
    /// `dir/**` matches `dir` at any depth.
    pub floats: bool,
}

/// A line of `.gitignore`, below an anchor.
#[derive(Clone, Debug)]
pub(super) struct PathPattern {
    /// The anchor with the pattern's leading literal folders: a path, never a pattern.
    bases: Vec<PathBuf>,
    /// One for each name below the base, with `None` for `**`. Without any, it matches the base itself.
    segments: Vec<Option<Pattern>>,
    ignores_case: bool,
    /// It ends in `/` or `/**`, so a file of the same name is no match.
    needs_folder: bool,
    /// It ends in `/**`.
    names_contents: bool,
    is_wide: bool,
    /// It starts with `!`, and exempts what earlier rules of its file matched.
    pub is_exemption: bool,
    /// Text that every match contains.
    pub needle: String,
}

/// A segment's text if it holds no wildcard, else the segment in the `glob` crate's syntax.
fn translate(segment: &str) -> Result<String, String> {
    let (mut literal, mut glob, mut is_wild) = (String::new(), String::new(), false);
    let mut characters = segment.chars();
    while let Some(character) = characters.next() {
        match character {
            '*' if glob.ends_with('*') && segment != "**" => {}
            '^' if glob.ends_with('[') => glob.push('!'),
            '*' | '?' | '[' | ']' => {
                is_wild |= character != ']';
                glob.push(character);
                literal.push(character);
            }
            _ => {
                let plain = if character == '\\' { characters.next().unwrap_or('\\') } else { character };
                literal.push(plain);
                glob.push_str(&Pattern::escape(plain.encode_utf8(&mut [0; 4])));
            }
        }
    }
    if is_wild { Err(glob) } else { Ok(literal) }
}

/// Makes a path match only itself within a pattern.
pub(super) fn escape(path: &str) -> String {
    path.chars().flat_map(|c| "\\*?[]".contains(c).then_some('\\').into_iter().chain([c])).collect()
}

impl PathPattern {
    /// `root` is what a single leading `/` means in the rule's file.
    pub fn new(specifier: &str, reading: Reading, root: &Path, anchors: &Anchors) -> Result<Self, String> {
        if specifier.len() > limits::PATH_BYTES {
            return Err(format!("its path is longer than {} bytes", limits::PATH_BYTES));
        }
        if specifier.contains("[:") && specifier.contains(":]") {
            return Err("classes such as [:digit:] are not supported; write a range such as [0-9]".into());
        }
        let (is_exemption, specifier) = specifier.strip_prefix('!').map_or((false, specifier), |rest| (true, rest));
        let specifier = &*SYSTEM.rule_pattern(specifier);
        // An exemption widens what is allowed, so it is read narrowly.
        let is_wide = reading.is_wide && !is_exemption;
        let prefixes = [("//", Path::new("/")), ("~/", &anchors.home), ("/", root)];
        let anchored =
            prefixes.into_iter().find_map(|(prefix, anchor)| Some((anchor, specifier.strip_prefix(prefix)?)));
        let anchored = anchored.or((specifier == "~").then_some((&anchors.home, "")));
        let (anchor, pattern) = anchored.unwrap_or((&anchors.start, specifier));

        // Any one character of a name. The slash in it ends no segment.
        let pattern = pattern.replace("[!/]", "?").replace("[^/]", "?");
        let mut segments: Vec<_> = pattern.split('/').filter(|segment| !matches!(*segment, "" | ".")).collect();
        segments.dedup_by(|later, earlier| *later == "**" && later == earlier);
        let names_contents = segments.pop_if(|last| *last == "**").is_some();
        if anchored.is_none() && matches!(segments[..], [name] if name != "..") && (reading.floats || !names_contents) {
            segments.insert(0, "**");
        }
        let translated: Vec<_> = segments.iter().map(|segment| translate(segment)).collect();
        let literals = translated.iter().take_while(|segment| segment.is_ok()).count();
        let base = files::normalize(
            &translated[..literals].iter().flatten().fold(anchor.to_owned(), |base, name| base.join(name)),
        );
        let globs = translated[literals..]
            .iter()
            .map(|segment| segment.clone().map_or_else(|glob| glob, |text| Pattern::escape(&text)));
        let glob = globs.collect::<Vec<_>>().join("/");

        let is_windows = SYSTEM == System::Windows;
        let mut bases =
            vec![if is_windows { SYSTEM.to_native(&base.to_string_lossy()).into_owned().into() } else { base }];
        // Looking at a share would contact its machine.
        if is_wide && !(is_windows && SYSTEM.names_a_share(&bases[0].to_string_lossy())) {
            bases.push(files::resolve(&bases[0]));
            bases.dedup();
        }
        let plain_runs = glob.split('[').next().unwrap_or_default().split(['*', '?', '/']);
        let base_name = if bases.len() == 1 { files::file_name(&bases[0]) } else { String::new() };
        let needle = plain_runs.rev().find(|run| !run.is_empty()).map_or(base_name, str::to_owned);

        let ignores_case = is_wide || SYSTEM.ignores_case();
        let glob = if ignores_case { files::fold_text(&glob) } else { glob };
        let segments = glob.split_terminator('/').map(|own| (own != "**").then(|| Pattern::new(own)).transpose());
        let segments = segments.collect::<Result<_, _>>().map_err(|error| error.msg.to_owned())?;
        let bases = if ignores_case { bases.iter().map(|base| files::fold(base)).collect() } else { bases };
        let needs_folder = names_contents || pattern.ends_with('/');
        Ok(Self { bases, segments, ignores_case, needs_folder, names_contents, is_wide, is_exemption, needle })
    }

    /// A match on a folder covers what it holds.
    pub fn matches(&self, path: &Path) -> bool {
        self.matches_if(path, false)
    }

    /// With `is_whole`, a match on a folder above it does not count.
    fn matches_if(&self, path: &Path, is_whole: bool) -> bool {
        let folded = self.ignores_case.then(|| files::fold(path));
        let is_of_its_kind = || !self.needs_folder || if self.is_wide { !path.is_file() } else { path.is_dir() };
        self.bases
            .iter()
            .filter_map(|base| folded.as_deref().unwrap_or(path).strip_prefix(base).ok())
            .filter_map(|below| self.rest_of(below, is_whole))
            .any(|mut rest| rest.next().is_some() || is_of_its_kind())
    }

    /// For an exemption that matches `path`. As in git, one for a folder does not undo what `rule` says of a name in it.
    pub fn exempts(&self, path: &Path, rule: &Self) -> bool {
        let covered: Vec<_> = path.ancestors().take_while(|own| self.matches(own)).collect();
        let Some((top, inner)) = covered.split_last().filter(|(_, inner)| !inner.is_empty() && !self.names_contents)
        else {
            return true;
        };
        !rule.names_contents && rule.matches_if(top, true) && !inner.iter().any(|own| rule.matches_if(own, true))
    }

    /// What is left of `below` after the shortest start of it that matches. Only the latest `**` is ever tried again,
    /// since one glob for the whole path takes time exponential in its stars.
    fn rest_of<'a>(&self, below: &'a Path, is_whole: bool) -> Option<std::path::Iter<'a>> {
        let (mut segments, mut names, mut retry) = (self.segments.iter(), below.iter(), None);
        loop {
            match segments.next() {
                None if !is_whole || names.clone().next().is_none() => return Some(names),
                Some(None) => retry = Some((segments.clone(), names.clone())),
                Some(Some(pattern)) if pattern.matches(&names.next()?.to_string_lossy()) => {}
                _ => {
                    let (after, skipped) = retry.as_mut()?;
                    skipped.next();
                    (segments, names) = (after.clone(), skipped.clone());
                }
            }
        }
    }

    /// Whether all that it matches lies below `folder`.
    pub fn lies_within(&self, folder: &Path) -> bool {
        let folder = if self.ignores_case { files::fold(folder) } else { folder.to_owned() };
        !self.is_exemption && self.bases.iter().any(|base| base.starts_with(&folder) && *base != folder)
    }

    /// Whether anything below `folder` could match.
    pub fn reaches_into(&self, folder: &Path) -> bool {
        let folder = if self.ignores_case { files::fold(folder) } else { folder.to_owned() };
        self.bases.iter().any(|base| base.starts_with(&folder) || folder.starts_with(base))
    }
}
