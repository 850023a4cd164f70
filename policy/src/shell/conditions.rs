//! The arguments of `test`, `[` and `[[`.

use super::Word;

/// After these a shell reads a variable's name or a number, and runs the code in its subscript.
const EVALUATING: &[&str] = &["-v", "-R", "-t"];
const TEXT_COMPARISONS: &[&str] = &["=", "==", "!=", "=~", "<", ">"];
const NUMBER_COMPARISONS: &[&str] = &["-eq", "-ne", "-lt", "-le", "-gt", "-ge"];

/// Returns whether no value of the words makes the shell evaluate one of them.
pub(super) fn is_harmless(words: &[Word]) -> bool {
    let may_evaluate = |word: &Word| !word.is_number && EVALUATING.iter().any(|flag| word.may_be(flag));
    let is_inert = |word: &Word| {
        let is_operator = |text: &str| {
            [TEXT_COMPARISONS, NUMBER_COMPARISONS, &["]", "]]", "&&", "||", "-a", "-o"]]
                .iter()
                .any(|all| all.contains(&text))
        };
        (word.is_numeric() && !word.may_be_several()) || word.fixed().is_some_and(is_operator)
    };
    !words.iter().any(|word| word.may_be_several() && may_evaluate(word))
        && words.windows(2).all(|pair| !may_evaluate(&pair[0]) || is_inert(&pair[1]))
}

/// Returns whether each comparison of numbers has a number on both sides.
pub(super) fn compares_numbers(words: &[Word]) -> bool {
    let mut comparisons = words.windows(3).filter(|term| NUMBER_COMPARISONS.contains(&&*term[1].text));
    comparisons.all(|term| term[0].is_numeric() && term[2].is_numeric())
}

/// Returns the words that may name a file, which are all that are not compared as text.
pub(super) fn file_operands(words: &[Word]) -> impl Iterator<Item = &Word> {
    let compares_text = |at: usize| words.get(at).is_some_and(|word| TEXT_COMPARISONS.contains(&&*word.text));
    let is_text = move |at: usize| compares_text(at + 1) || at.checked_sub(1).is_some_and(compares_text);
    words.iter().enumerate().filter(move |(at, word)| word.is_glob() || !is_text(*at)).map(|(_, word)| word)
}
