//! Read, Write and Edit, on real files.

use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::process::Command;

use agentcore::{Event, HostFunction};
use serde_json::{Value, json};

use super::Agent;
use crate::project::*;

const PNG: &[u8] =
    b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x02\0\0\0\x02\x08\0\0\0\0W\xddR\xf8\0\0\0\x0bIDATx\x9cc`\0\x01\0\0\
    \x06\0\x01\xfe\x8cg\xc8\0\0\0\0IEND\xaeB`\x82";

fn with_file(bytes: impl AsRef<[u8]>) -> Agent {
    let agent = Agent::new(Project::new());
    fs::write(agent.project.path("project/a.txt"), bytes).unwrap();
    agent
}

fn content(agent: &Agent) -> Vec<u8> {
    fs::read(agent.project.path("project/a.txt")).unwrap()
}

fn edit(old: &str, new: &str) -> Value {
    json!({"file_path": "a.txt", "old_string": old, "new_string": new})
}

fn hunk(old_lines: usize, new_lines: usize, lines: &[&str]) -> Value {
    json!([{"oldStart": 1, "oldLines": old_lines, "newStart": 1, "newLines": new_lines, "lines": lines}])
}

#[test]
fn read_gives_numbered_lines_and_the_known_shape() {
    let (agent, path) = (with_file("one\ntwo\ntwo\n"), "$ROOT/project/a.txt");
    assert_eq!(agent.text("Read", json!({"file_path": "./a.txt"})), "1\tone\n2\ttwo\n3\ttwo");
    assert_eq!(agent.before.calls()[0]["tool_input"], agent.expand(json!({"file_path": path})));
    let file = json!({"filePath": path, "content": "one\ntwo\ntwo\n", "numLines": 4, "startLine": 1, "totalLines": 4});
    agent.expect_response("Read", json!({"file_path": path}), json!({"type": "text", "file": file}));
    let file = json!({"filePath": path, "content": "two", "numLines": 1, "startLine": 2, "totalLines": 4});
    let range = json!({"file_path": path, "offset": 2, "limit": 1});
    agent.expect_response("Read", range.clone(), json!({"type": "text", "file": file}));
    assert!(agent.text("Read", range).ends_with("give offset 3.]"));
    assert!(agent.text("Read", json!({"file_path": path, "offset": u64::MAX})).contains("ends at"));
    assert!(with_file("").text("Read", json!({"file_path": "a.txt"})).contains("empty"));
}

#[test]
fn read_shows_an_image_that_a_provider_would_take() {
    let data = "iVBORw0KGgoAAAANSUhEUgAAAAIAAAACCAAAAABX3VL4AAAAC0lEQVR4nGNgAAEAAAYAAf6MZ8gAAAAASUVORK5CYII=";
    let (agent, input) = (with_file(PNG), json!({"file_path": "a.txt"}));
    let dimensions = json!({"originalWidth": 2, "originalHeight": 2, "displayWidth": 2, "displayHeight": 2});
    let file = json!({"base64": data, "type": "image/png", "originalSize": 68, "dimensions": dimensions});
    agent.expect_response("Read", input.clone(), json!({"type": "image", "file": file}));
    let blocks = agent.run("Read", input.clone()).content;
    assert_eq!(json!(blocks), json!([{"type": "image", "data": data, "mimeType": "image/png"}]));
    assert!(with_file([PNG, &vec![0; 4_000_000]].concat()).error("Read", input).contains("smaller"));
}

#[test]
fn read_is_bounded_whatever_the_file_holds() {
    let input = json!({"file_path": "a.txt"});
    assert!(with_file(b"\x7fELF\0\0").error("Read", input.clone()).contains("binary"));
    assert!(with_file("x\n".repeat(5000)).text("Read", input.clone()).ends_with("give offset 2001.]"));
    assert!(with_file(format!("{}\n", "é".repeat(1500)).repeat(500)).text("Read", input.clone()).len() < 110_000);
    let agent = with_file("é".repeat(10_000));
    fs::File::options().write(true).open(agent.project.path("project/a.txt")).unwrap().set_len(1 << 36).unwrap();
    let shown = agent.text("Read", input);
    assert!(shown.len() < 5000 && shown.contains("cut") && shown.contains("256 MiB"), "{shown}");
    assert!(agent.error("Edit", edit("a", "b")).contains("16 MiB"));
}

#[test]
fn only_regular_files_are_opened() {
    let agent = Agent::new(Project::new().with("project/sub/a", ""));
    assert!(Command::new("mkfifo").arg(agent.project.path("project/pipe")).status().unwrap().success());
    for (path, cause) in [("pipe", "not a regular file"), ("sub", "is a folder")] {
        assert!(agent.error("Read", json!({"file_path": path})).contains(cause));
        assert!(agent.error("Write", json!({"file_path": path, "content": "x"})).contains(cause));
    }
    assert!(agent.error("Grep", json!({"pattern": "x", "path": "pipe"})).contains("not a regular file"));
    assert_eq!(agent.text("Grep", json!({"pattern": "x"})), "No matches found");
    assert!(agent.error("Read", json!({"file_path": "missing"})).contains("does not exist"));
}

#[test]
fn write_and_edit_give_the_known_shapes() {
    let (agent, path) = (with_file("b\n"), "$ROOT/project/a.txt");
    let created = json!({
        "type": "create", "filePath": "$ROOT/project/new/w.txt", "content": "hi\n", "structuredPatch": [],
        "originalFile": null, "userModified": false,
    });
    agent.expect_response("Write", json!({"file_path": "new/w.txt", "content": "hi\n"}), created);
    assert_eq!(agent.project.read("project/new/w.txt"), "hi\n");
    let updated = json!({
        "type": "update", "filePath": path, "content": "c\n", "structuredPatch": hunk(1, 1, &["-b", "+c"]),
        "originalFile": "b\n", "userModified": false,
    });
    agent.expect_response("Write", json!({"file_path": path, "content": "c\n"}), updated);

    agent.project.write("project/a.txt", "one\ntwo\ntwo\n");
    let edited = json!({
        "filePath": path, "oldString": "one", "newString": "1", "originalFile": "one\ntwo\ntwo\n",
        "structuredPatch": hunk(3, 3, &["-one", "+1", " two", " two"]), "userModified": false, "replaceAll": false,
    });
    agent.expect_response("Edit", edit("one", "1"), edited);
    let all = json!({"file_path": path, "old_string": "two", "new_string": "2", "replace_all": true});
    assert_eq!(agent.response("Edit", all)["structuredPatch"], hunk(3, 3, &[" 1", "-two", "-two", "+2", "+2"]));
    assert_eq!(content(&agent), b"1\n2\n2\n");
    let made = agent.response("Edit", json!({"file_path": "made.txt", "old_string": "", "new_string": "fresh\n"}));
    assert_eq!((&made["originalFile"], &made["structuredPatch"]), (&json!(""), &hunk(0, 1, &["+fresh"])));
    assert_eq!(agent.project.read("project/made.txt"), "fresh\n");
}

#[test]
fn an_edit_that_is_not_clear_changes_nothing() {
    let agent = with_file("one two two");
    for (old, cause) in [("three", "does not occur"), ("two", "2 times"), ("", "has content")] {
        assert!(agent.error("Edit", edit(old, "x")).contains(cause), "{old}");
    }
    assert_eq!(content(&agent), b"one two two");
    assert!(with_file(b"caf\xe9 one").error("Edit", edit("one", "1")).contains("damage"));
    let growth =
        json!({"file_path": "a.txt", "old_string": "a", "new_string": "b".repeat(100_000), "replace_all": true});
    assert!(with_file("a".repeat(100_000)).error("Edit", growth).contains("16 MiB"));
}

#[test]
fn a_write_keeps_the_byte_order_mark_and_the_line_ends() {
    let utf16 = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    let (change, rewrite) = (edit("a\nb", "x\ny"), json!({"file_path": "a.txt", "content": "x\ny\n"}));
    for (before, edited, written) in [
        ("a\r\nb\r\nc\r\n".into(), "x\r\ny\r\nc\r\n".into(), "x\r\ny\r\n".into()),
        ("\u{feff}a\nb\n".into(), "\u{feff}x\ny\n".into(), "\u{feff}x\ny\n".into()),
        ("1\r\n2\na\nb\r\n3\n".into(), "1\r\n2\nx\ny\r\n3\n".into(), "x\ny\n".into()),
        (utf16("\u{feff}é\r\na\r\nb"), utf16("\u{feff}é\r\nx\r\ny"), utf16("\u{feff}x\r\ny\r\n")),
    ] {
        let agent = with_file(before);
        assert!(!agent.text("Read", json!({"file_path": "a.txt"})).contains(['\r', '\u{feff}', '\0']));
        agent.text("Edit", change.clone());
        assert_eq!(content(&agent), edited);
        agent.text("Write", rewrite.clone());
        assert_eq!(content(&agent), written);
    }
}

#[test]
fn a_write_replaces_the_file_in_one_step_and_keeps_its_mode() {
    let agent = with_file("old");
    let path = agent.project.path("project/a.txt");
    fs::set_permissions(&path, fs::Permissions::from_mode(0o751)).unwrap();
    let reader = fs::File::open(&path).unwrap();
    agent.text("Edit", edit("old", "new"));
    assert_eq!((std::io::read_to_string(reader).unwrap(), content(&agent)), ("old".into(), b"new".into()));
    assert_eq!(path.metadata().unwrap().mode() & 0o7777, 0o751);
    assert_eq!(fs::read_dir(agent.project.path("project")).unwrap().count(), 1);
    fs::set_permissions(&path, fs::Permissions::from_mode(0o444)).unwrap();
    assert!(agent.error("Edit", edit("new", "newer")).contains("read-only"));
}

#[test]
fn a_write_goes_through_a_link_that_was_judged() {
    let agent =
        Agent::in_mode(Project::new().with("project/real", "old").link("project/a.txt", "project/real"), "acceptEdits");
    agent.text("Edit", edit("old", "new"));
    assert_eq!(agent.project.read("project/real"), "new");
    assert!(agent.project.path("project/a.txt").is_symlink());
}

#[test]
fn edits_at_once_lose_none() {
    let agent = with_file((0..16).map(|number| format!("<{number}>")).collect::<String>());
    let edits = (0..16).map(|number| agent.session.call_tool(call("Edit", edit(&format!("<{number}>"), "x")), None));
    futures::executor::block_on(futures::future::try_join_all(edits)).unwrap();
    assert_eq!(content(&agent), [b'x'; 16]);
}

#[test]
fn a_link_that_is_swapped_in_is_never_followed() {
    let project = Project::new().with("project/sub/a.txt", "inside").with("home/a.txt", "outside");
    let agent = Agent::in_mode(project, "acceptEdits");
    let [sub, spare, home] = ["project/sub", "project/spare", "home"].map(|name| agent.project.path(name));
    std::thread::scope(|scope| {
        let calls = scope.spawn(|| {
            for _ in 0..100 {
                let read = agent.run("Read", json!({"file_path": "sub/a.txt"}));
                let found = agent.run("Grep", json!({"pattern": "side", "path": "sub", "output_mode": "content"}));
                assert!(!text(&read).contains("\toutside") && !text(&found).contains(":outside"));
                agent.run("Edit", json!({"file_path": "sub/a.txt", "old_string": "side", "new_string": "side!"}));
            }
        });
        while !calls.is_finished() {
            // An edit may have made the folder again in between.
            if fs::rename(&sub, &spare).is_ok() {
                drop(symlink(&home, &sub));
                std::thread::yield_now();
                drop(fs::remove_dir_all(&sub));
            }
            drop(fs::rename(&spare, &sub));
            std::thread::yield_now();
        }
    });
    assert_eq!(agent.project.read("home/a.txt"), "outside");
}

#[test]
fn a_hook_can_redact_what_was_read() {
    let agent = with_file("key=s3cret");
    let redact = HostFunction::new(|event| {
        let mut response = event["tool_response"].clone();
        response["file"]["content"] = response["file"]["content"].as_str().unwrap().replace("s3cret", "***").into();
        Ok(json!({"hookSpecificOutput": {"hookEventName": "PostToolUse", "updatedToolOutput": response}}))
    });
    agent.on(Event::PostToolUse, redact);
    assert!(agent.text("Read", json!({"file_path": "a.txt"})).ends_with("key=***"));
}
