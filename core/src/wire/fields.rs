//! Checks the names of the fields that a host gives to `emit`.
//!
//! A guard that reads `prompt` finds nothing to object to if the host wrote `promt`, so that slip must be an error.

use super::Event;
use crate::{Error, Result};

/// Returns the letters of a name in lower case, so that `toolInput` and `tool_input` are equal.
fn letters(name: &str) -> impl Iterator<Item = u8> {
    name.bytes().filter(u8::is_ascii_alphanumeric).map(|byte| byte.to_ascii_lowercase())
}

/// Returns true if only case, punctuation and one wrong, missing or swapped letter separate `name` from `field`.
fn is_misspelling(name: &str, field: &str) -> bool {
    // A host's own fields pass through here on every event. Most differ in three or more letters, which is quick to see.
    let alphabet = |name| letters(name).fold(0u128, |bits, letter| bits | 1 << letter);
    let text = |name| letters(name).map(char::from).collect::<String>();
    (alphabet(name) ^ alphabet(field)).count_ones() <= 2 && strsim::osa_distance(&text(name), &text(field)) <= 1
}

impl Event {
    /// Returns the fields without which a guard would judge nothing, or later calls would start in the wrong folder.
    fn required_fields(self) -> &'static [&'static str] {
        match self {
            Self::UserPromptSubmit => &["prompt"],
            Self::CwdChanged => &["new_cwd"],
            _ if self.is_about_a_tool() => &["tool_name", "tool_input"],
            _ => &[],
        }
    }

    /// Fails if a field of this event is misspelt, or if a required field is missing. Any other name is the host's own.
    ///
    /// `names` are those of the fields that are not null. `emit` calls this, and so must a binding that follows a plan.
    pub fn check_fields<S: AsRef<str>>(self, names: impl IntoIterator<Item = S>) -> Result<()> {
        let facts = self.facts();
        let fields = || facts.fields.iter().chain(facts.optional_fields).copied();
        let (mut given, mut others) = (0u32, Vec::new());
        for name in names {
            match fields().position(|field| field == name.as_ref()) {
                Some(position) => given |= 1 << position,
                None => others.push(name),
            }
        }
        // Every event may have `model`, which is one letter from an elicitation's `mode`.
        let others = || others.iter().map(S::as_ref).filter(|name| *name != "model");
        for (_, field) in fields().enumerate().filter(|(position, _)| given & 1 << position == 0) {
            if let Some(name) = others().find(|name| is_misspelling(name, field)) {
                return Err(Error::invalid_input(format!("{self} has no field {name:?}; did you mean {field:?}?")));
            }
            if self.required_fields().contains(&field) {
                let others: Vec<_> = others().map(|name| format!("{name:?}")).collect();
                let hint =
                    if others.is_empty() { String::new() } else { format!("; it was given {}", others.join(", ")) };
                return Err(Error::invalid_input(format!("{self} needs the field {field:?}{hint}")));
            }
        }
        Ok(())
    }
}
