//! The arguments of the shells' own `printf`.
//!
//! `-v` and `%n` assign to a name, and zsh evaluates the argument of a numeric conversion. Each can run code.

use super::{HOLE, Word};

/// Returns whether `printf` does nothing but print.
pub(super) fn is_harmless(arguments: &[Word]) -> bool {
    let has_dashes = arguments.first().is_some_and(|word| word.text == "--");
    let [format, values @ ..] = &arguments[usize::from(has_dashes)..] else { return true };
    let may_be_option = !has_dashes && format.text.starts_with(['-', HOLE]) && !format.text.starts_with("---");
    if may_be_option || format.splits || format.is_glob() {
        return false;
    } else if values.is_empty() {
        return true;
    }
    let Some(takes_number) = format.fixed().and_then(conversions) else { return false };
    let may_shift = values.iter().any(Word::may_be_several);
    let mut uses = values.iter().zip(takes_number.iter().cycle());
    !takes_number.contains(&true) || uses.all(|(word, &is_numeric)| word.is_numeric() || !(is_numeric || may_shift))
}

/// Returns, for each argument that `format` takes, whether it is a number. Returns `None` for an unusual format.
fn conversions(format: &str) -> Option<Vec<bool>> {
    // Zsh reads escapes first, and these could spell a part of a conversion.
    if ["\\x25", "\\45", "\\045", "\\0045", "\\u", "\\U", "\\%"].iter().any(|escape| format.contains(escape)) {
        return None;
    }
    let (mut takes_number, mut rest) = (Vec::new(), format);
    while let Some((_, conversion)) = rest.split_once('%') {
        let letter = conversion.trim_start_matches(|c: char| c.is_ascii_digit() || "-+ #.'".contains(c));
        match letter.chars().next()? {
            '%' if letter.len() == conversion.len() => {}
            'b' | 'c' | 'q' | 's' => takes_number.push(false),
            'E' | 'G' | 'X' | 'd' | 'e' | 'f' | 'g' | 'i' | 'o' | 'u' | 'x' => takes_number.push(true),
            _ => return None,
        }
        rest = &letter[1..];
    }
    Some(takes_number)
}
