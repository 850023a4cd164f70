//! Finds the keys of a hook's answer that we do not read, and tells which of them look like a refusal.
//!
//! Other frameworks refuse with `{"block": true}` or `{"action": "deny"}`. Ignoring such a key would allow the call.

use serde_json::Value;

use crate::wire::Event;

#[rustfmt::skip]
const OUTPUT_KEYS: &[&str] = &[
    "async", "asyncTimeout", "continue", "decision", "hookSpecificOutput", "reason", "stopReason", "suppressOutput",
    "systemMessage", "terminalSequence",
];
/// Every event accepts these keys in `hookSpecificOutput`, even if they have no effect on it.
const SPECIFIC_KEYS: &[&str] = &["additionalContext", "hookEventName"];
const APPROVAL_KEYS: &[&str] = &["behavior", "interrupt", "message", "updatedInput", "updatedPermissions"];
const UPDATE_KEYS: &[&str] = &["behavior", "destination", "directories", "mode", "rules", "type"];
const RULE_KEYS: &[&str] = &["ruleContent", "toolName"];

/// These words refuse as a key that is true (`"block": true`), or as a verdict (`"action": "block"`).
#[rustfmt::skip]
const REFUSALS: &[&str] = &[
    "abort", "ask", "block", "blocked", "cancel", "decline", "declined", "defer", "denied", "deny", "disallow",
    "disallowed", "forbid", "forbidden", "halt", "prevent", "refuse", "refused", "reject", "rejected", "stop",
    "tripwiretriggered", "veto",
];
/// These words refuse as a key that is false (`"allow": false`).
#[rustfmt::skip]
const PERMISSIONS: &[&str] = &[
    "allow", "allowed", "approve", "approved", "authorized", "continue", "ok", "pass", "passed", "permit", "permitted",
    "proceed", "safe", "valid",
];
/// The value of each of these keys is a verdict, or an object that holds one.
#[rustfmt::skip]
const VERDICT_KEYS: &[&str] = &[
    "action", "behavior", "behaviour", "decision", "effect", "hookspecificoutput", "outcome", "output", "permission",
    "permissiondecision", "response", "result", "status", "type", "verdict",
];

pub(super) struct UnknownKey {
    /// The key's position in the answer, as a JSON Pointer.
    pub pointer: String,
    pub looks_like_refusal: bool,
}

/// Reduces `is_blocked`, `shouldBlock` and `"DENY"` to `blocked`, `block` and `deny`.
fn stem(word: &str) -> String {
    let word = word.to_lowercase().replace(['-', '_'], "");
    ["is", "should"].iter().find_map(|prefix| word.strip_prefix(prefix)).unwrap_or(&word).to_owned()
}

/// Returns true if `text` is a single word such as `deny` or `BLOCKED`.
pub(super) fn is_refusing_word(text: &str) -> bool {
    REFUSALS.contains(&&*stem(text.trim()))
}

fn is_true(value: &Value) -> bool {
    match value {
        Value::Null => false,
        Value::Bool(flag) => *flag,
        Value::Number(number) => number.as_f64() != Some(0.0),
        Value::String(text) => !matches!(&*text.to_lowercase(), "" | "0" | "false" | "no"),
        Value::Array(items) => !items.is_empty(),
        Value::Object(members) => !members.is_empty(),
    }
}

fn looks_like_refusal(key: &str, value: &Value) -> bool {
    let key = &*stem(key);
    match value {
        Value::Null => false,
        _ if REFUSALS.contains(&key) => is_true(value),
        _ if PERMISSIONS.contains(&key) => !value.is_array() && !value.is_object() && !is_true(value),
        // Other objects are data. For example, a hook that echoes its input prints the whole `tool_input`.
        _ if !VERDICT_KEYS.contains(&key) => false,
        Value::String(word) => is_refusing_word(word),
        Value::Object(members) => members.iter().any(|(key, value)| looks_like_refusal(key, value)),
        _ => *value == false,
    }
}

fn in_object(object: &Value, pointer: &str, is_known: impl Fn(&str) -> bool) -> Vec<UnknownKey> {
    let members = object.as_object().into_iter().flatten().filter(|(key, value)| !value.is_null() && !is_known(key));
    let describe = |(key, value): (&String, _)| UnknownKey {
        pointer: format!("{pointer}/{key:.100}"),
        looks_like_refusal: looks_like_refusal(key, value),
    };
    members.map(describe).collect()
}

/// Refuses an answer of the host's prompt that has an unknown key. Ignoring `updated_input` would run the old input.
pub(crate) fn check_approval(approval: &Value) -> Result<(), String> {
    in_approval(approval, "")
        .first()
        .map_or(Ok(()), |key| Err(format!("its answer has the unknown key {}", key.pointer)))
}

/// Returns the unknown keys of an answer in the shape of `allow()` or `deny()`, which stands at `pointer`.
pub(super) fn in_approval(approval: &Value, pointer: &str) -> Vec<UnknownKey> {
    let mut found = in_object(approval, pointer, |key| APPROVAL_KEYS.contains(&key));
    for (index, update) in approval["updatedPermissions"].as_array().into_iter().flatten().enumerate() {
        let pointer = format!("{pointer}/updatedPermissions/{index}");
        found.extend(in_object(update, &pointer, |key| UPDATE_KEYS.contains(&key)));
        for (index, rule) in update["rules"].as_array().into_iter().flatten().enumerate() {
            found.extend(in_object(rule, &format!("{pointer}/rules/{index}"), |key| RULE_KEYS.contains(&key)));
        }
    }
    found
}

/// Returns the unknown keys of a hook's JSON output. A key that only another event reads is unknown too.
pub(super) fn in_output(output: &Value, event: Event) -> Vec<UnknownKey> {
    let (specific, own_keys) = (&output["hookSpecificOutput"], event.facts().output_keys);
    let is_specific = |key: &str| {
        let key = if key == "updatedMCPToolOutput" { "updatedToolOutput" } else { key };
        SPECIFIC_KEYS.contains(&key) || own_keys.contains(&key)
    };
    let mut found = in_object(output, "", |key| OUTPUT_KEYS.contains(&key));
    found.extend(in_object(specific, "/hookSpecificOutput", is_specific));
    if event == Event::PermissionRequest {
        found.extend(in_approval(&specific["decision"], "/hookSpecificOutput/decision"));
    }
    found
}

/// Returns the failure to report, if one of `keys` looks like a refusal.
pub(super) fn refusal(keys: &[UnknownKey]) -> Option<String> {
    let key = keys.iter().find(|key| key.looks_like_refusal)?;
    Some(format!("{} seems to refuse the call, but means nothing there", key.pointer))
}
