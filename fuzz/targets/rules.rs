//! A rule on the first line, then a tool's name on the second, then what the call is about.
#![no_main]

use std::sync::LazyLock;

use agentcore::Behavior::Allow;
use agentcore::Session;
use agentcore_fuzz::{may_leave, under, verdict};
use serde_json::json;

static WITHOUT_RULES: LazyLock<Session> = LazyLock::new(|| under(json!({})));

libfuzzer_sys::fuzz_target!(|text: &str| {
    let [rule, tool, subject] = text.splitn(3, '\n').collect::<Vec<_>>()[..] else { return };
    if may_leave(&subject.replacen("://", ":", 1)) {
        return;
    }
    let fields = ["command", "file_path", "path", "notebook_path", "url", "skill", "subagent_type"];
    let judge = |session: &Session| verdict(session, tool, fields.iter().map(|&field| (field, subject)).collect());
    let (plain, granted) = (judge(&WITHOUT_RULES), judge(&under(json!({"allow": [rule]}))));
    let denied = judge(&under(json!({"allow": [rule], "deny": [rule]})));
    assert!(granted <= plain, "an allow rule restricts");
    assert!(denied >= plain || rule.trim_start().starts_with("Edit"), "a rule allows what it also denies");
    // An Edit rule grants reading too, and forbids only editing.
    assert!(denied != Allow || plain == Allow || !matches!(tool, "Edit" | "Write"), "it allows an edit that it denies");
});
