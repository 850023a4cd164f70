//! The agents that need no definition. A definition of the same name takes the place of one.

use serde_json::json;

use super::folders::{Folder, Shape};
use crate::source::Source;
use crate::wire;

pub(crate) const GENERAL_PURPOSE: &str = "general-purpose";

/// A subagent has no user to ask, and cannot change the session's mode.
const FOR_THE_USER: &str = "AskUserQuestion, EnterPlanMode, ExitPlanMode";

pub(crate) fn built_in_agents() -> Folder {
    let read_only = format!("{FOR_THE_USER}, Agent, Edit, Write, NotebookEdit");
    let definitions = wire::object([
        (
            GENERAL_PURPOSE,
            json!({
                "description": "Carries out a task of several steps, with the same tools as you.",
                "disallowedTools": FOR_THE_USER,
                "prompt": "You are a subagent. Carry out the task with your tools, then reply with its result.",
            }),
        ),
        (
            "Explore",
            json!({
                "description": "Searches and reads a code base to answer a question. It changes nothing.",
                "disallowedTools": read_only,
                "prompt": "You are a subagent that explores a code base. Search and read to answer the question, and change \
                    nothing. Reply with what you found, and name the files and lines that show it.",
            }),
        ),
        (
            "Plan",
            json!({
                "description": "Studies a code base and returns a plan for a change. It changes nothing.",
                "disallowedTools": read_only,
                "prompt": "You are a subagent that plans a change. Study the code that it touches, and change nothing. Reply \
                    with the steps in order, the files that each one touches, and the risks.",
            }),
        ),
    ]);
    Folder::given(Shape::of_definitions(&definitions, "prompt"), Source::Bundled)
}
