//! What of a result reaches the model and the disk; resources, prompts and skills.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use agentcore::{CallbackOptions, ErrorKind, Event, HostFunction, Invoker, Session, SessionOptions};
use serde_json::{Value, json};

use super::{assert_fails, calls, count, features, serving};
use crate::project::{Project, Shorthand, USER, text};

fn session(project: &Project) -> Session {
    project.open().session(SessionOptions { output_dir: Some(project.path("out")), ..Default::default() }).unwrap()
}

/// Each file's extension and bytes.
fn saved(project: &Project) -> Vec<(String, Vec<u8>)> {
    let files = fs::read_dir(project.path("out")).into_iter().flatten().map(|file| file.unwrap().path());
    let read = |file: std::path::PathBuf| {
        assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o600);
        (file.extension().unwrap().to_str().unwrap().to_owned(), fs::read(file).unwrap())
    };
    let mut saved: Vec<_> = files.map(read).collect();
    saved.sort();
    saved
}

#[test]
fn text_over_the_cap_goes_to_a_file() {
    let project = serving(features(&[]));
    let spills = |tool: &str, length: usize| {
        let result = session(&project).run(tool, json!({"length": length}));
        assert_eq!(result.raw.is_some(), text(&result).contains(&format!("{length} characters")));
        result.raw.is_some() && text(&result).len() < 2500 && text(&result).contains(&project.expand("$ROOT/out/"))
    };
    assert!(!spills("mcp__s__give", 100_000) && !spills("mcp__s__roomy", 200_000) && spills("mcp__s__give", 100_001));
    assert_eq!(saved(&project), [("txt".into(), "é".repeat(100_001).into_bytes())]);
    project.write(USER, json!({"env": {"MAX_MCP_OUTPUT_TOKENS": "10"}}));
    assert!(spills("mcp__s__give", 41));
}

#[test]
fn images_stay_other_binaries_go_to_files_and_structure_stands_in_for_text() {
    let project = serving(features(&[]));
    let image = json!({"type": "image", "data": "AAAA", "mimeType": "image/png"});
    let given = json!({"structuredContent": {"z": 1, "a": 2}, "content": [
        {"type": "text", "text": "a summary"},
        image,
        {"type": "audio", "data": "UklGRg", "mimeType": "audio/wav"},
        {"type": "resource", "resource": {"uri": "file:///../../x.sh", "mimeType": "../sh", "blob": "eA=="}},
        {"type": "audio", "data": "?"},
        {"type": "hologram"},
    ]});
    let result = session(&project).run("mcp__s__give", given.clone());
    assert_eq!((text(&result), json!(result.content[1]), json!(result.raw)), (r#"{"z":1,"a":2}"#, image, given));
    for (block, note) in result.content[2..].iter().zip([".wav]", ".bin]", "not valid base64", "\"hologram\""]) {
        assert!(block["text"].as_str().unwrap().contains(note), "{block:?}");
    }
    assert_eq!(saved(&project), [("bin".into(), b"x".to_vec()), ("wav".into(), b"RIFF".to_vec())]);
}

#[test]
fn what_a_hook_replaces_reaches_neither_the_host_nor_the_disk() {
    let project = serving(features(&[]));
    let session = session(&project);
    let output = json!({"hookSpecificOutput": {"hookEventName": "PostToolUse", "updatedToolOutput": "redacted"}});
    session
        .on(Event::PostToolUse, HostFunction::new(move |_| Ok(output.clone())), &CallbackOptions::default())
        .unwrap();
    for (tool, input) in [
        ("mcp__s__give", json!({"length": 200_000})),
        ("ReadMcpResourceTool", json!({"server": "s", "uri": "blob://one"})),
    ] {
        let result = session.run(tool, input);
        assert_eq!((text(&result), &result.raw, saved(&project)), ("redacted", &None, vec![]));
    }
}

#[test]
fn resources_are_listed_and_read_only_on_request() {
    let project =
        serving(features(&[])).with("home/.claude.json", json!({"mcpServers": {"gone": {"command": "false"}}}));
    let session = session(&project);
    assert_eq!(session.tools().wait().unwrap()[0].name, "ListMcpResourcesTool");
    assert_eq!(calls(&project), ["initialized"]);
    let output = |tool, input| serde_json::from_str::<Value>(text(&session.run(tool, input))).unwrap();
    let listed = output("ListMcpResourcesTool", json!({}));
    assert_eq!(listed["resources"], json!([{"uri": "note://one", "name": "one", "server": "s"}]));
    assert!(listed["errors"][0].as_str().unwrap().contains("\"gone\""));
    let read = |uri| output("ReadMcpResourceTool", json!({"server": "s", "uri": uri}))["contents"][0].take();
    assert_eq!(read("note://one"), json!({"uri": "note://one", "text": "first note"}));
    assert_eq!(fs::read(read("blob://one")["blobSavedTo"].as_str().unwrap()).unwrap(), b"%PDF");
    assert_fails(session.run("ListMcpResourcesTool", json!({"server": "other"})), "no MCP server \"other\"");
    assert_fails(session.run("ReadMcpResourceTool", json!({"server": "s"})), "needs \"uri\"");
}

#[test]
fn a_prompt_is_the_users_and_is_plain_text() {
    let project = serving(features(&[]));
    let session = project.session();
    let invoke = |args, by| session.invoke_skill("mcp__s__greet", args, by).wait();
    assert!(invoke("", Invoker::User).unwrap_err().message.contains("needs the argument \"who\""));
    assert_eq!((invoke("x", Invoker::Model).unwrap_err().kind, count(&project, "prompted")), (ErrorKind::Refused, 0));
    let prompt = invoke("'Ada L' warmly extra", Invoker::User).unwrap();
    assert_eq!(prompt.text, r#"!`touch ran` $ARGUMENTS {"who": "Ada L", "how": "warmly"}"#);
}

#[test]
fn a_servers_skill_is_verified_and_brings_nothing_but_text() {
    let project = serving(features(&[]));
    let session = project.session();
    let skill = session.invoke_skill("s:audit", "the books", Invoker::User).wait().unwrap();
    assert!(
        skill.text.ends_with("\n\nAudit $ARGUMENTS. !`touch ran` @notes.txt\n\nARGUMENTS: the books"),
        "{}",
        skill.text
    );
    assert!(skill.grants.is_empty() && !project.path("project/ran").exists());
    assert!(session.servers().unwrap()[0].problems[0].contains("has no digest"));
    project.write("project/flags", "tampered");
    assert!(session.invoke_skill("s:audit", "", Invoker::User).wait().unwrap_err().message.contains("digest"));
    assert_fails(session.run("ReadMcpResourceTool", json!({"server": "s", "uri": "skill://audit/list.md"})), "digest");
}

#[test]
fn no_field_of_a_block_gets_around_the_cap() {
    let long = "A".repeat(100_004);
    for block in [
        json!({"type": "resource_link", "uri": "note://one", "description": long}),
        json!({"type": "resource", "resource": {"uri": "note://one", "text": "short", "blob": long}}),
    ] {
        let project = serving(features(&[]));
        let result = session(&project).run("mcp__s__give", json!({"content": [block]}));
        assert!(json!(result.content).to_string().len() < 3000);
        assert_eq!(saved(&project), [("txt".into(), block.to_string().into_bytes())]);
    }
}
