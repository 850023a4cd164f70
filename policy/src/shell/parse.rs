//! The only door to `rable`, whose recursion and running time we have to bound ourselves.

use std::panic;

use rable::Node;

use crate::{Files, limits};

pub const UNPARSED: &str = "text that does not parse";
/// Up to this many marks and blanks, parsing fits on any thread's stack.
const SHALLOW: usize = 64;
const STACK_BASE: usize = 32 << 20;
const STACK_PER_MARK: usize = 16 << 10;
/// Nested substitutions are parsed again at each level, so their count squared times the length bounds the work.
const SUBSTITUTION_WORK: usize = 64 << 20;
/// Each `{` may start a scan to the end of its word.
const BRACE_WORK: usize = 256 << 20;

/// Parses `source` and hands the tree to `visit`, on a stack that is deep enough for both.
pub(super) fn with_tree(
    source: &str,
    files: &dyn Files,
    visit: impl FnOnce(&[Node]) + Send,
) -> Result<(), &'static str> {
    let (mut marks, mut blanks, mut substitutions, mut braces, mut previous) = (0, 0, 0, 0, b' ');
    for byte in source.bytes() {
        marks += usize::from(matches!(byte, b'(' | b'{' | b'[' | b';' | b'&' | b'|' | b'!' | b'`' | b'\n'));
        blanks += usize::from(matches!(byte, b' ' | b'\t' | b'-' | b'+' | b'~' | b'=' | b'?'));
        substitutions += usize::from(byte == b'(' && matches!(previous, b'$' | b'<' | b'>' | b'\n'));
        braces += usize::from(byte == b'{');
        previous = byte;
    }
    if marks > limits::SHELL_MARKS
        || substitutions > limits::SHELL_SUBSTITUTIONS
        || (substitutions * substitutions).saturating_mul(source.len()) > SUBSTITUTION_WORK
        || braces.saturating_mul(source.len()) > BRACE_WORK
    {
        return Err("too many brackets and operators");
    }
    if blanks > limits::SHELL_WORDS && source.split_ascii_whitespace().count() > limits::SHELL_WORDS {
        return Err("too many words");
    }
    // Arithmetic recurses on every operator. Inside `((` they are marks too.
    let has_arithmetic = source.contains("((") || source.contains("(\\\n");
    if has_arithmetic && source.len() > limits::SHELL_MARKS {
        return Err("arithmetic in a very long command");
    }
    let depth = if has_arithmetic { source.len() } else { marks };
    let parse = || {
        let tree = panic::catch_unwind(|| rable::parse(source, false)).ok().and_then(Result::ok);
        tree.map(|nodes| visit(&nodes)).ok_or(UNPARSED)
    };
    if depth + blanks <= SHALLOW {
        return parse();
    }
    let (mut parse, mut result) = (Some(parse), Err("too much text for the memory at hand"));
    files
        .with_stack(STACK_BASE + depth * STACK_PER_MARK, &mut || result = parse.take().map_or(result, |parse| parse()));
    result
}
