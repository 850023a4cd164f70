//! Tells credentials by their names, and keeps their values out of text.

use std::cmp::Reverse;
use std::ffi::OsStr;

/// Hiding shorter values, such as `1` or `debug`, would garble errors.
const MIN_SECRET_BYTES: usize = 8;
const CREDENTIAL_WORDS: &[&str] = &[
    "AUTH",
    "COOKIE",
    "CREDENTIAL",
    "CREDENTIALS",
    "DSN",
    "KEY",
    "PASSPHRASE",
    "PASSWD",
    "PASSWORD",
    "PAT",
    "SECRET",
    "TOKEN",
];

pub(super) fn is_credential(name: &OsStr) -> bool {
    name.to_string_lossy().to_uppercase().split('_').any(|part| CREDENTIAL_WORDS.contains(&part))
}

/// A program may print a value trimmed, or one line of it.
pub(super) fn redact<'a>(text: String, secrets: impl IntoIterator<Item = &'a String>) -> String {
    let forms =
        secrets.into_iter().flat_map(|secret| secret.lines().chain([&**secret]).map(str::trim).chain([&**secret]));
    let mut forms: Vec<_> = forms.filter(|form| form.len() >= MIN_SECRET_BYTES).collect();
    // One may be part of another.
    forms.sort_by_key(|form| Reverse(form.len()));
    forms.into_iter().fold(text, |text, form| text.replace(form, crate::HIDDEN))
}
