//! What trusting a project would do. Nothing is cut short, since the user agrees to what is shown.

use agentcore::{Effect, Review, ReviewItem, ReviewKind, Source};

use super::{Places, name};
use crate::terminal::{STRONG, Text};

const SECTIONS: [(Effect, &str); 4] =
    [(Effect::Run, "Run"), (Effect::Contact, "Contact"), (Effect::Grant, "Grant"), (Effect::Set, "Set")];

/// An item's exact text may hold a credential, and then its summary stands in for it.
pub fn presentable(mut review: Review) -> Review {
    for item in review.entries.iter_mut().filter(|item| item.summary.contains(agentcore::HIDDEN)) {
        item.text = item.summary.clone();
    }
    review
}

pub fn review(review: &Review, places: &Places) -> Text {
    let rows = |item: &ReviewItem| {
        let place = places.of(Source::Project, &item.file, item.line);
        let kind = if item.kind == ReviewKind::Grant { "allow".into() } else { name(item.kind) };
        [vec![kind.into(), (&item.summary).into()], vec![Text::default(), place]]
    };
    let sections = SECTIONS.map(|(effect, title)| {
        Text::section(title, Text::table(review.entries.iter().filter(|item| item.effect == effect).flat_map(rows)))
    });
    let opening = match review.entries.is_empty() {
        true => "Trusting this project would run, contact and grant nothing.",
        false => "Trusting this project would:",
    };
    let digest = Text::lines([
        Text::styled(STRONG, "digest: ").and(&review.digest),
        "To trust the project while this list stays the same, add --approve, or pass the digest as --approved.".into(),
        "It covers the configuration, and not the contents of the scripts that it names.".into(),
    ]);
    Text::paragraphs([opening.into()].into_iter().chain(sections).chain([digest]))
}
