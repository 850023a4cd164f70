//! The specifier of a `Read(..)` or `Edit(..)` rule.

use std::path::{Path, PathBuf};

use glob::Pattern;

use super::pattern::Purpose;
use crate::paths::{self, Anchors};
use crate::{SYSTEM, System, limits};

/// A line of `.gitignore`, below an anchor.
#[derive(Clone, Debug)]
pub(crate) struct PathPattern {
    /// The anchor with the pattern's leading literal folders: a path, never a pattern.
    bases: Vec<PathBuf>,
    /// The first of them, spelt as on the disk.
    pub folder: PathBuf,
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

impl PathPattern {
    /// `root` is what a single leading `/` means in the rule's file.
    pub fn new(specifier: &str, purpose: Purpose, root: &Path, anchors: &Anchors) -> Result<Self, String> {
        if specifier.len() > limits::PATH_BYTES {
            return Err(format!("its path is longer than {} bytes", limits::PATH_BYTES));
        }
        if specifier.contains("[:") && specifier.contains(":]") {
            return Err("classes such as [:digit:] are not supported; write a range such as [0-9]".into());
        }
        let (is_exemption, specifier) = specifier.strip_prefix('!').map_or((false, specifier), |rest| (true, rest));
        let specifier = &*SYSTEM.rule_pattern(specifier);
        // A restriction ignores case and follows links, so that no other spelling gets past it. An exemption widens
        // what is allowed, so it is read narrowly.
        let is_wide = purpose != Purpose::Allow && !is_exemption;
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
        if anchored.is_none()
            && matches!(segments[..], [name] if name != "..")
            && (purpose == Purpose::Restrict || !names_contents)
        {
            segments.insert(0, "**");
        }
        let translated: Vec<_> = segments.iter().map(|segment| translate(segment)).collect();
        let literals = translated.iter().take_while(|segment| segment.is_ok()).count();
        let base = paths::normalize(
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
            bases.push(anchors.files.resolve(&bases[0]));
            bases.dedup();
        }
        let plain_runs = glob.split('[').next().unwrap_or_default().split(['*', '?', '/']);
        let base_name = if bases.len() == 1 { paths::file_name(&bases[0]) } else { String::new() };
        let needle = plain_runs.rev().find(|run| !run.is_empty()).map_or(base_name, str::to_owned);

        let ignores_case = is_wide || SYSTEM.ignores_case();
        let glob = if ignores_case { paths::fold_text(&glob) } else { glob };
        let segments = glob.split_terminator('/').map(|own| (own != "**").then(|| Pattern::new(own)).transpose());
        let segments = segments.collect::<Result<_, _>>().map_err(|error| error.msg.to_owned())?;
        let folder = bases[0].clone();
        let bases = if ignores_case { bases.iter().map(|base| paths::fold(base)).collect() } else { bases };
        let needs_folder = names_contents || pattern.ends_with('/');
        Ok(Self { bases, folder, segments, ignores_case, needs_folder, names_contents, is_wide, is_exemption, needle })
    }

    /// Returns a pattern that matches every path.
    pub fn everything() -> Self {
        let (bases, segments, needle) = (vec!["/".into()], Vec::new(), String::new());
        Self {
            bases,
            folder: "/".into(),
            segments,
            ignores_case: true,
            needs_folder: false,
            names_contents: false,
            is_wide: true,
            is_exemption: false,
            needle,
        }
    }

    /// A match on a folder covers what it holds.
    pub fn matches(&self, path: &Path, anchors: &Anchors) -> bool {
        self.matches_if(path, false, anchors)
    }

    /// With `is_whole`, a match on a folder above it does not count.
    fn matches_if(&self, path: &Path, is_whole: bool, anchors: &Anchors) -> bool {
        let folded = self.ignores_case.then(|| paths::fold(path));
        let is_of_its_kind =
            || !self.needs_folder || if self.is_wide { !anchors.is_file(path) } else { anchors.is_folder(path) };
        // Folding makes two letters of `ß`, which a `?` must still match as one.
        let lower = (self.is_wide && !path.as_os_str().is_ascii())
            .then(|| SYSTEM.to_posix(&path.to_string_lossy()).to_lowercase());
        [folded.as_deref().unwrap_or(path)]
            .into_iter()
            .chain(lower.as_deref().map(Path::new))
            .flat_map(|form| self.bases.iter().filter_map(move |base| form.strip_prefix(base).ok()))
            .filter_map(|below| self.rest_of(below, is_whole))
            .any(|mut rest| rest.next().is_some() || is_of_its_kind())
    }

    /// Returns whether this exemption undoes `rule` for `path`. As in git, one for a folder does not undo what `rule`
    /// says of a name in it.
    pub fn exempts(&self, path: &Path, rule: &Self, anchors: &Anchors) -> bool {
        let covered: Vec<_> = path.ancestors().take_while(|own| self.matches(own, anchors)).collect();
        let Some((top, inner)) = covered.split_last().filter(|(_, inner)| !inner.is_empty() && !self.names_contents)
        else {
            return !covered.is_empty();
        };
        !rule.names_contents
            && rule.matches_if(top, true, anchors)
            && !inner.iter().any(|own| rule.matches_if(own, true, anchors))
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

    /// Returns whether the last name that this restriction spells out matches `name`.
    pub fn may_end_in(&self, name: &str) -> bool {
        let name = paths::fold_text(name);
        match self.segments.last() {
            Some(segment) => segment.as_ref().is_none_or(|pattern| pattern.matches(&name)),
            None => self.bases.iter().any(|base| base.ends_with(&name)),
        }
    }

    /// Whether all that it matches lies below `folder`.
    pub fn lies_within(&self, folder: &Path) -> bool {
        let folder = if self.ignores_case { paths::fold(folder) } else { folder.to_owned() };
        self.bases.iter().any(|base| base.starts_with(&folder) && *base != folder)
    }

    /// Returns whether this names one folder, without wildcards, and all that `other` matches lies below it.
    pub fn encloses(&self, other: &Self) -> bool {
        let is_below = |base: &PathBuf, inner: &PathBuf| {
            paths::fold(inner).strip_prefix(base).is_ok_and(|rest| rest != Path::new(""))
        };
        self.segments.is_empty() && self.bases.iter().any(|base| other.bases.iter().all(|inner| is_below(base, inner)))
    }

    /// Whether anything below `folder` could match.
    pub fn reaches_into(&self, folder: &Path) -> bool {
        let folder = if self.ignores_case { paths::fold(folder) } else { folder.to_owned() };
        self.bases.iter().any(|base| base.starts_with(&folder) || folder.starts_with(base))
    }
}
