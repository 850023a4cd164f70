//! Command rules by the text that every match starts with, so that a look-up reads only the start of a command.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::rule::Rule;

#[derive(Debug)]
struct Key {
    text: String,
    /// Each with its place among all the rules.
    rules: Vec<(usize, Arc<Rule>)>,
    /// The longest other key that this one starts with.
    shorter: Option<usize>,
}

/// Its keys are sorted.
#[derive(Debug, Default)]
pub(crate) struct ByPrefix(Vec<Key>);

impl ByPrefix {
    pub fn new<'a>(rules: impl IntoIterator<Item = (&'a str, &'a Arc<Rule>)>) -> Self {
        let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (place, (start, rule)) in rules.into_iter().enumerate() {
            groups.entry(start).or_default().push((place, rule.clone()));
        }
        let mut index = Self(Vec::with_capacity(groups.len()));
        for (text, rules) in groups {
            let shorter = index.keys_that_start(text, index.0.len()).next();
            index.0.push(Key { text: text.to_owned(), rules, shorter });
        }
        index
    }

    /// `end` keys sort before `text`, or are it. One that starts `text` also starts the last of those.
    fn keys_that_start(&self, text: &str, end: usize) -> impl Iterator<Item = usize> {
        let chain = std::iter::successors(end.checked_sub(1), |&at| self.0[at].shorter);
        chain.filter(move |&at| text.starts_with(&self.0[at].text))
    }

    fn end_of(&self, text: &str) -> usize {
        self.0.partition_point(|key| *key.text <= *text)
    }

    /// The rules that could match `text`, in the order in which they were written.
    pub fn candidates(&self, text: &str) -> impl Iterator<Item = &Rule> + use<'_> {
        let mut found: Vec<_> =
            self.keys_that_start(text, self.end_of(text)).flat_map(|at| &self.0[at].rules).collect();
        found.sort_unstable_by_key(|(place, _)| *place);
        found.into_iter().map(|(_, rule)| &**rule)
    }

    /// The rules that could match some text that starts with `head`.
    pub fn continuations<'a>(&'a self, head: &str) -> impl Iterator<Item = &'a Rule> {
        let longer = self.0[self.end_of(head)..].iter().take_while(move |key| key.text.starts_with(head));
        self.candidates(head).chain(longer.flat_map(|key| &key.rules).map(|(_, rule)| &**rule))
    }
}
