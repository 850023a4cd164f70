//! How the cases went, for people and as JUnit XML.

use std::io;
use std::time::Duration;

use agentcore::Result;
use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};
use serde::Serialize;
use serde_json::Value;

use super::case::Written;
use super::expect::Difference;
use crate::show::{Places, count, hide_credentials_in};
use crate::terminal::{BAD, FAINT, GOOD, STRONG, Text, harmless};

#[derive(Serialize)]
pub struct Verdict {
    name: String,
    file: String,
    line: usize,
    pub passed: bool,
    seconds: f64,
    differences: Vec<Difference>,
    /// For a failure: what the case is for, and what led to its result.
    notes: Vec<String>,
}

/// What led to one step's result.
pub fn clues(result: &Value) -> Vec<String> {
    let list = |key: &str| result[key].as_array().into_iter().flatten();
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let place = |entry: &Value| {
        let line = entry["line"].as_u64().map(|line| format!(":{line}")).unwrap_or_default();
        entry["file"].as_str().map(|file| format!(" in {file}{line}")).unwrap_or_default()
    };
    let reasons = [("reason", &result["reason"]), ("error", &result["error"]["message"])];
    let reasons = reasons.into_iter().filter_map(|(label, said)| Some(format!("{label}: {}", said.as_str()?)));
    let has_failed = |entry: &Value| list("failures").any(|failure| failure["hook"] == entry["text"]);
    let trace = list("trace").filter(|entry| !has_failed(entry)).map(|entry| {
        let said = entry["behavior"].as_str().unwrap_or("nothing");
        format!("the {} {}{} said {said}", text(&entry["kind"]), text(&entry["text"]), place(entry))
    });
    let failures = list("failures").map(|failure| {
        format!("the hook {}{} failed: {}", text(&failure["hook"]), place(failure), text(&failure["message"]))
    });
    let is_untouched = result["trace"].as_array().is_some_and(Vec::is_empty);
    reasons
        .chain(trace)
        .chain(failures)
        .chain(is_untouched.then(|| "no rule or hook matched the call".into()))
        .collect()
}

fn side(label: Text, value: &Value) -> Text {
    match value.as_str().filter(|text| text.contains('\n')) {
        Some(text) => Text::lines([label, Text::block(text).indented()]),
        None => label.and(value.to_string()),
    }
}

impl Verdict {
    pub fn new(
        written: &Written,
        result: Result<(Vec<Difference>, Vec<String>)>,
        time: Duration,
        places: &Places,
    ) -> Self {
        let passed = result.as_ref().is_ok_and(|(differences, _)| differences.is_empty());
        let (mut differences, clues) =
            result.unwrap_or_else(|error| (Vec::new(), vec![format!("it could not run: {error}")]));
        differences.iter_mut().flat_map(|own| [&mut own.expected, &mut own.actual]).for_each(hide_credentials_in);
        let notes = written.case.why.iter().map(|why| format!("why: {why}")).chain(clues).filter(|_| !passed);
        let (name, file, notes) =
            (written.case.name.clone(), written.file.clone(), notes.map(|note| places.tidy(&note)).collect());
        Self { name, file, line: written.line, passed, seconds: time.as_secs_f64(), differences, notes }
    }

    pub fn title(&self) -> Text {
        if self.passed { Text::styled(GOOD, "ok    ") } else { Text::styled(BAD, "FAIL  ") }.and(&self.name)
    }

    fn details(&self) -> Text {
        let difference = |Difference { key, expected, actual }: &Difference| {
            let sides =
                [side(Text::styled(GOOD, "expected: "), expected), side(Text::styled(BAD, "     got: "), actual)];
            Text::section(key, Text::lines(sides))
        };
        Text::lines(self.differences.iter().map(difference).chain(self.notes.iter().map(|note| Text::block(note))))
    }
}

/// It follows the titles, which are printed as the cases end.
pub fn ending(verdicts: &[Verdict]) -> Text {
    let failure = |verdict: &Verdict| {
        let place = Text::styled(FAINT, format!("  {}:{}", verdict.file, verdict.line));
        Text::lines([Text::styled(STRONG, &verdict.name).and(place), verdict.details().indented()])
    };
    let failures: Vec<_> = verdicts.iter().filter(|verdict| !verdict.passed).map(failure).collect();
    let tally = match failures.len() {
        0 => Text::styled(GOOD, format!("{} passed.", count(verdicts.len(), "case"))),
        failed => Text::styled(BAD, format!("{failed} of {} failed.", count(verdicts.len(), "case"))),
    };
    Text::lines([Text::default(), Text::paragraphs(failures.into_iter().chain([tally]))])
}

type Xml = Writer<Vec<u8>>;

fn totals(verdicts: &[Verdict]) -> [(&'static str, String); 3] {
    [
        ("tests", verdicts.len().to_string()),
        ("failures", verdicts.iter().filter(|verdict| !verdict.passed).count().to_string()),
        ("time", format!("{:.3}", verdicts.iter().map(|verdict| verdict.seconds).sum::<f64>())),
    ]
}

fn element(
    xml: &mut Xml,
    name: &str,
    attributes: impl IntoIterator<Item = (&'static str, String)>,
    content: impl FnOnce(&mut Xml) -> io::Result<()>,
) -> io::Result<()> {
    let opened = attributes
        .into_iter()
        .fold(xml.create_element(name), |opened, (key, value)| opened.with_attribute((key, &*harmless(&value))));
    opened.write_inner_content(content).map(drop)
}

fn test_case(xml: &mut Xml, verdict: &Verdict) -> io::Result<()> {
    let Verdict { name, file, line, seconds, .. } = verdict;
    let attributes = [
        ("name", name.clone()),
        ("classname", file.clone()),
        ("file", file.clone()),
        ("line", line.to_string()),
        ("time", format!("{seconds:.3}")),
    ];
    element(xml, "testcase", attributes, |xml| {
        if verdict.passed {
            return Ok(());
        }
        let first = verdict.differences.first().map(|own| format!("{}: expected {}", own.key, own.expected));
        let message = first.unwrap_or_else(|| "it could not run".into());
        element(xml, "failure", [("message", message)], |xml| {
            xml.write_event(Event::Text(BytesText::new(&verdict.details().without_colour())))
        })
    })
}

/// Each file is a suite.
pub fn junit(verdicts: &[Verdict]) -> io::Result<Vec<u8>> {
    let mut xml = Writer::new_with_indent(Vec::new(), ' ', 2);
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    element(&mut xml, "testsuites", totals(verdicts), |xml| {
        verdicts.chunk_by(|a, b| a.file == b.file).try_for_each(|suite| {
            let attributes = [("name", suite[0].file.clone())].into_iter().chain(totals(suite));
            element(xml, "testsuite", attributes, |xml| suite.iter().try_for_each(|verdict| test_case(xml, verdict)))
        })
    })?;
    Ok(xml.into_inner())
}
