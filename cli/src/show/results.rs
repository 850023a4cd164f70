//! Tools, their results and their servers.

use agentcore::{Failure, Object, ServerStatus, Tool, ToolResult};

use super::{Places, name, summary};
use crate::terminal::{STRONG, Text};

/// What hooks said besides their verdict.
pub(super) fn asides(context: &[String], messages: &[String], failures: &[Failure], places: &Places) -> Text {
    let blocks = |texts: &[String]| Text::lines(texts.iter().map(|text| Text::block(text)));
    let failure = |failure: &Failure| {
        let title =
            Text::from(summary(&failure.hook) + "  ").and(places.of(failure.source, &failure.file, failure.line));
        Text::lines([title, Text::from(places.tidy(&failure.message)).indented()])
    };
    Text::paragraphs([
        Text::section("For the model", blocks(context)),
        Text::section("For the user", blocks(messages)),
        Text::section("Failed", Text::lines(failures.iter().map(failure))),
    ])
}

pub fn tool_result(result: &ToolResult, places: &Places) -> Text {
    let block = |block: &Object| block.get("text").map_or_else(|| format!("[{}]", name(block.get("type"))), name);
    let content = Text::lines(result.content.iter().map(|own| Text::block(&block(own))));
    Text::paragraphs([content, asides(&result.context, &result.messages, &result.failures, places)])
}

pub fn tools(tools: &[Tool]) -> Text {
    Text::lines(tools.iter().map(|tool| Text::styled(STRONG, &tool.name).and(": ").and(summary(&tool.description))))
}

pub fn server(server: &ServerStatus) -> Text {
    let reason = server.reason.as_ref().map(|reason| format!(": {reason}")).unwrap_or_default();
    let title = Text::styled(STRONG, &server.name).and(format!(": {}{reason}", name(server.state)));
    Text::lines([title].into_iter().chain(server.problems.iter().map(|problem| Text::from(problem).indented())))
}
