//! The word that someone probably meant.

/// The closest of `known`, if case, punctuation and a slip or two are all that differ.
pub fn nearest<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let letters = |word: &str| word.to_lowercase().replace(['-', '_', ' '], "");
    let word = letters(word);
    let close = known.into_iter().filter_map(|known| {
        let own = letters(known);
        let slips = (own.len().max(word.len()) / 4).min(3);
        let distance = (own.len().abs_diff(word.len()) <= slips).then(|| strsim::osa_distance(&word, &own))?;
        (distance <= slips).then_some((distance, known))
    });
    close.min_by_key(|(distance, _)| *distance).map(|(_, known)| known)
}

/// An ending for a message: the nearest word as a question, or nothing.
pub fn suggestion<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    nearest(word, known).map(|meant| format!("; did you mean {meant}?")).unwrap_or_default()
}
