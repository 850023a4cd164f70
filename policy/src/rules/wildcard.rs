//! Text in which `*` stands for anything.

/// Stands for text that is known only at run time. No command can hold it.
pub const HOLE: char = '\0';

/// The literal stretches between the stars.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Wildcard(Vec<String>);

impl Wildcard {
    pub fn new(pattern: &str) -> Self {
        Self::from_pieces(pattern.split('*').map(str::to_owned).collect())
    }

    pub fn from_pieces(pieces: Vec<String>) -> Self {
        Self(pieces)
    }

    pub fn is_exact(&self) -> bool {
        self.0.len() == 1
    }

    pub fn prefix(&self) -> &str {
        &self.0[0]
    }

    fn suffix(&self) -> &str {
        &self.0[self.0.len() - 1]
    }

    /// Text that every match contains.
    pub fn longest_piece(&self) -> &str {
        self.0.iter().map(String::as_str).max_by_key(|piece| piece.len()).unwrap_or_default()
    }

    pub fn matches(&self, text: &str) -> bool {
        fits(self.0.iter().map(String::as_str), text)
    }

    /// Whether it matches for some value of the holes in `text`. A hole may be empty, and take a blank with it.
    pub fn may_match(&self, text: &str) -> bool {
        let (Some(first), Some(last)) = (text.find(HOLE), text.rfind(HOLE)) else { return self.matches(text) };
        if self.is_exact() {
            return fits(text.split(HOLE).map(|piece| piece.trim_matches(' ')), self.prefix());
        }
        let (head, tail) = (&text[..first], &text[last + 1..]);
        (head.starts_with(self.prefix()) || self.prefix().starts_with(head))
            && (tail.ends_with(self.suffix()) || self.suffix().ends_with(tail))
    }
}

/// Whether `text` is `pieces` in order, with anything between them.
fn fits<'a>(mut pieces: impl DoubleEndedIterator<Item = &'a str>, text: &str) -> bool {
    let Some(rest) = pieces.next().and_then(|first| text.strip_prefix(first)) else { return false };
    let Some(last) = pieces.next_back() else { return rest.is_empty() };
    rest.strip_suffix(last)
        .and_then(|middle| pieces.try_fold(middle, |rest, piece| Some(rest.split_once(piece)?.1)))
        .is_some()
}
