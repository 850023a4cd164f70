//! What a hook prints. A tool of the host's stands in for the process, and its text is read as a command's stdout is.
#![no_main]

use std::sync::{LazyLock, Mutex};

use agentcore::Behavior::{Allow, Deny};
use agentcore::{Event, HostFunction, ServedTool, Workspace};
use agentcore_fuzz::{bash, may_leave, options, start};
use serde_json::{Value, json};

static PRINTED: Mutex<String> = Mutex::new(String::new());

static WORKSPACE: LazyLock<Workspace> = LazyLock::new(|| {
    let groups = json!([{"hooks": [{"type": "mcp_tool", "server": "s", "tool": "print"}]}]);
    let hooks: Value = Event::ALL.iter().map(|event| (event.name(), groups.clone())).collect();
    let permissions = json!({"allow": ["Bash(ok *)"], "deny": ["Bash(bad *)"]});
    let mut options = options(json!({"hooks": hooks, "permissions": permissions}));
    options.mcp_servers = serde_json::from_value(json!({"s": {"type": "sdk"}})).unwrap();
    let workspace = Workspace::open(options).unwrap();
    let print = HostFunction::new(|_| Ok(PRINTED.lock().unwrap().as_str().into()));
    workspace.serve_tools("s", vec![(ServedTool { name: "print".into(), ..Default::default() }, print)]).unwrap();
    workspace
});

libfuzzer_sys::fuzz_target!(|printed: &str| {
    if may_leave(printed) {
        return;
    }
    printed.clone_into(&mut PRINTED.lock().unwrap());
    let session = start(&WORKSPACE);
    let output: Value = serde_json::from_str(printed).unwrap_or_default();
    let (specific, has_escapes) = (&output["hookSpecificOutput"], printed.contains('\\'));

    if !printed.contains("updatedInput") && !has_escapes {
        assert_eq!(bash(&session, "bad x"), Deny, "a hook beats a deny rule");
    }
    if bash(&session, "other x") == Allow && !has_escapes {
        let says_yes = ["\"allow\"", "\"approve\"", "\"updatedInput\""].iter().any(|word| printed.contains(word));
        assert!(says_yes, "a hook that did not say yes allows");
    }
    if specific["permissionDecision"] == "deny" || output["decision"] == "block" || output["continue"] == false {
        assert_ne!(bash(&session, "ok x"), Allow, "a refusal is lost");
    }

    let event = specific["hookEventName"].as_str().and_then(|name| name.parse().ok());
    let event = event.unwrap_or(Event::ALL[printed.len() % Event::ALL.len()]);
    let names = event.matcher_field().into_iter().chain(["prompt", "new_cwd"]);
    let mut fields: agentcore::Object = names.map(|name| (name.to_owned(), "x".into())).collect();
    fields.insert("tool_input".into(), agentcore::Object::new().into());
    session.emit(event, fields).wait().unwrap();
});
