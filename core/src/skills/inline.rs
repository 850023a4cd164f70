//! Finds the inline shell in a skill's body: `` !`command` `` and a fence opened by `` ```! ``.

pub(super) struct Span<'a> {
    pub text: &'a str,
    pub is_command: bool,
}

/// The command that starts at `rest`, and the length of its whole marker.
fn marker(rest: &str) -> Option<(&str, usize)> {
    let (opening, closing) = if rest.starts_with("```!") { ("```!", "```") } else { ("!`", "`") };
    let (command, _) = rest.strip_prefix(opening)?.split_once(closing)?;
    let is_valid = !command.trim().is_empty() && (closing.len() > 1 || !command.contains('\n'));
    is_valid.then(|| (command.trim(), opening.len() + command.len() + closing.len()))
}

pub(super) fn split(body: &str) -> Vec<Span<'_>> {
    if !body.contains("!`") && !body.contains("```!") {
        return vec![Span { text: body, is_command: false }];
    }
    let (mut spans, mut text_start, mut resume) = (Vec::new(), 0, 0);
    // The length of the run of backticks that opened a code span on this line.
    let mut open_span = None;
    for (at, found) in body.match_indices(['!', '`', '\n']) {
        if at < resume {
            continue;
        }
        let follows_blank = body[..at].chars().next_back().is_none_or(char::is_whitespace);
        if let Some((command, length)) = (follows_blank && open_span.is_none()).then(|| marker(&body[at..])).flatten() {
            spans.extend([
                Span { text: &body[text_start..at], is_command: false },
                Span { text: command, is_command: true },
            ]);
            (text_start, resume) = (at + length, at + length);
        } else if found == "`" {
            let run = body[at..].bytes().take_while(|&byte| byte == b'`').count();
            open_span = if open_span == Some(run) { None } else { open_span.or(Some(run)) };
            resume = at + run;
        } else if found == "\n" {
            open_span = None;
        }
    }
    spans.push(Span { text: &body[text_start..], is_command: false });
    spans
}
