//! What `check` found.

use agentcore::{Check, Code, Finding, Severity};

use super::{Places, count};
use crate::terminal::{BAD, DOUBTFUL, GOOD, STRONG, Text};

fn finding(finding: &Finding, places: &Places) -> Text {
    let Finding { diagnostic, help, .. } = finding;
    let cause = diagnostic.message.strip_suffix(&format!("; {help}")).unwrap_or(&diagnostic.message);
    let path = diagnostic.file.as_deref().map(|file| places.tidy(file));
    Text::finding(finding, &places.tidy(cause), path.as_deref())
}

pub fn check(check: &Check, places: &Places) -> Text {
    let (errors, warnings): (Vec<_>, Vec<_>) =
        check.diagnostics.iter().partition(|finding| finding.diagnostic.severity == Severity::Error);
    let files = count(check.files.len(), "file");
    let tally = match (errors.len(), warnings.len()) {
        (0, 0) if check.files.is_empty() => {
            Text::styled(DOUBTFUL, "There are no settings, plugins or skills here to check.")
        }
        (0, 0) => Text::styled(GOOD, format!("No faults in {files}.")),
        (errors, warnings) => {
            let text = format!("{} and {} in {files}.", count(errors, "error"), count(warnings, "warning"));
            Text::styled(if errors > 0 { BAD } else { DOUBTFUL }, text)
        }
    };
    // Errors come last, where they stay on the screen.
    Text::paragraphs(warnings.iter().chain(&errors).map(|own| finding(own, places)).chain([tally]))
}

pub fn code(code: Code) -> Text {
    Text::lines([
        Text::styled(STRONG, code.to_string()),
        format!("{}.", code.meaning()).into(),
        format!("help: {}", code.fix()).into(),
    ])
}
