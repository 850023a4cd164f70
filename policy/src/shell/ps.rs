//! Tells whether `ps` may print the environments of processes, which hold their keys.
//!
//! BSD prints them for `e`, FreeBSD for `-e` too, and macOS for `-E`. Linux reads `-e` as "every process", but when
//! the System V reading of a line fails, it reads all of it again as BSD would, without regard to dashes.

use super::Word;

/// Each holds the letters that can go with `-e` while the System V reading still succeeds.
const WITH_EVERY_PROCESS: &[&str] = &["eflwH", "eFlwH", "efLw", "eowH"];
const DASH_E_SELECTS: bool = cfg!(any(target_os = "linux", target_os = "macos", windows));

pub(super) fn hides_environments(words: &[Word]) -> bool {
    let (mut letters, mut is_system_v) = (String::new(), DASH_E_SELECTS);
    let mut words = words.iter().map(Word::fixed);
    while let Some(word) = words.next() {
        let Some(word) = word else { return false };
        let (cluster, value) = match word.find(['o', 'p']) {
            _ if matches!(word, "--sort" | "--ppid") => ("", words.next().flatten()),
            _ if word.starts_with("--") => ("", Some(word)),
            // These two take a value in every reading, unless an earlier letter has taken them as its own.
            Some(at) if !word[..at].contains(['u', 'U', 'C', 't', 'k', 'O']) => match &word[at + 1..] {
                "" if !letters.ends_with(['u', 'U', 'C', 't', 'k', 'O']) || word.starts_with('-') => {
                    (word, words.next().flatten())
                }
                joined if word.starts_with('-') => (&word[..=at], Some(joined)),
                _ => (word, Some("")),
            },
            _ => (word, Some("")),
        };
        // Newer versions have a column for the environment.
        if value.is_none_or(|value| value.contains("env")) || word.contains("env") {
            return false;
        }
        is_system_v &= word.starts_with('-');
        letters.push_str(cluster.trim_start_matches('-'));
    }
    let goes_with_e = |allowed: &&str| letters.chars().all(|letter| allowed.contains(letter));
    !letters.contains('E') && (!letters.contains('e') || (is_system_v && WITH_EVERY_PROCESS.iter().any(goes_with_e)))
}
