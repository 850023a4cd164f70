//! A shell line, which is judged and never run.
#![no_main]

use std::sync::LazyLock;

use agentcore::Behavior::{Allow, Deny};
use agentcore::Session;
use agentcore_fuzz::{bash, may_leave, under};
use serde_json::json;

static SESSIONS: LazyLock<[Session; 2]> = LazyLock::new(|| {
    let deny = ["Bash(bad *)", "Bash(git push *)", "Read(secret)"];
    [json!(["Bash"]), json!(["Bash(ok *)", "Bash(git *)"])].map(|allow| under(json!({"allow": allow, "deny": deny})))
});

libfuzzer_sys::fuzz_target!(|line: &str| {
    if may_leave(line) {
        return;
    }
    let [broad, narrow] = &*SESSIONS;
    let verdict = bash(broad, line);
    assert!(bash(narrow, line) >= verdict, "fewer grants allow more");
    if verdict == Deny && bash(broad, &format!("sh -c '{}'", line.replace('\'', r"'\''"))) == Allow {
        panic!("sh -c hides what is denied");
    }
    // Only a heredoc or a backslash could make the next line something other than a command.
    if verdict == Allow && !line.contains("<<") && !line.ends_with('\\') {
        assert_ne!(bash(broad, &format!("{line}\nbad x")), Allow, "it hides the line after it");
    }
});
