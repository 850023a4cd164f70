//! The worst input just within each limit and input far past it, under a cap on memory and processor time.

use std::fs::File;

use agentcore::Behavior::{Allow, Ask, Deny};
use agentcore::{Event, Invoker, Session, SessionOptions, Trust};
use futures::executor::block_on;
use futures::future::join_all;
use serde_json::{Value, json};

use super::process::{capped, children};
use crate::project::{PROJECT, Project, Shorthand, Start, USER, call, eventually, hook};

const SKILL: &str = "project/.claude/skills/s/SKILL.md";

#[track_caller]
fn assert_reports(project: &Project, trust: Trust, cause: &str) -> Session {
    let workspace = project.open_as(trust);
    let messages: Vec<_> = workspace.diagnostics().into_iter().map(|fault| fault.message).collect();
    assert!(messages.iter().any(|message| message.contains(cause)), "no {cause:?} in {:.600}", messages.join("\n"));
    workspace.start()
}

fn guards(groups: impl Iterator<Item = Value>) -> Value {
    json!({"hooks": {"PreToolUse": Vec::from_iter(groups)}})
}

fn guard(matcher: &str, handlers: usize) -> Value {
    json!({"matcher": matcher, "hooks": vec![json!({"type": "command", "command": "true"}); handlers]})
}

#[test]
fn a_json_file_past_a_limit_is_unreadable() {
    capped(|| {
        let nested = |depth| format!(r#"{{"env": {{"A": {}{}}}}}"#, "[".repeat(depth), "]".repeat(depth));
        for (text, cause) in [
            (format!(r#"{{"permissions": {{"deny": [{}0]}}}}"#, "0,".repeat(30 << 20)), "larger than 2048 KiB"),
            (format!(r#"{{"permissions": {{"deny": [{}0]}}}}"#, "0,".repeat(1_000_000)), "more than 20000 values"),
            (nested(500_000), "depth"),
        ] {
            assert_reports(&Project::new().with(PROJECT, text), Trust::Untrusted, cause).expect(Ask, &["ls"]);
        }
        assert_eq!(Project::new().with(PROJECT, nested(500)).open().review().unwrap().entries.len(), 1);
        let project = Project::new().with(USER, "");
        File::create(project.path(USER)).unwrap().set_len(1 << 34).unwrap();
        assert_reports(&project, Trust::Trusted, "larger than 65536 KiB").expect(Ask, &["ls"]);
    });
}

#[test]
fn a_long_key_is_not_copied_for_each_value_below_it() {
    capped(|| {
        let servers = json!({"mcpServers": {"s".repeat(1 << 20): {"command": "x", "args": vec![" "; 19_000]}}});
        assert_reports(&Project::new().with("project/.mcp.json", servers), Trust::Untrusted, "white space");
    });
}

#[test]
fn no_rule_takes_long_to_read_or_to_match() {
    capped(|| {
        let deny = |rule: String| Project::with_rules(json!({"deny": [rule]}));
        deny(format!("Bash({})", ")".repeat(2_000_000))).session().expect(Allow, &["ls"]);
        let session = assert_reports(&deny(format!("Read({})", "a/".repeat(900_000))), Trust::Untrusted, "4096 bytes");
        assert_eq!(session.file("Read", "x"), Ask);

        let session = deny(format!("Read({}b)", "*a".repeat(30))).session();
        assert_eq!(session.file("Read", &format!("{}/x", "a".repeat(200))), Allow);
        assert_eq!(session.file("Read", &format!("{}b/x", "a".repeat(200))), Deny);
        let session = deny(format!("Read({}b)", "**/a/".repeat(30))).session();
        assert_eq!(session.file("Read", &format!("{}c", "a/".repeat(200))), Allow);
        assert_eq!(session.file("Read", &format!("{}b", "a/".repeat(200))), Deny);
        assert_eq!(session.file("Read", &"a/".repeat(1 << 20)), Ask);
    });
}

#[test]
fn hooks_past_a_limit_make_calls_ask() {
    capped(|| {
        for (settings, cause) in [
            (guards([guard("Bash", 1025)].into_iter()), "too many hooks"),
            (guards([guard(&"a|".repeat(500_000), 1000)].into_iter()), "too many hooks"),
            (guards((0..1024).map(|_| guard(r"\pL{150}", 1))), "too complex"),
        ] {
            assert_reports(&Project::new().with(PROJECT, settings), Trust::Untrusted, cause).expect(Ask, &["ls"]);
        }
        let ordinary = Project::new().with(PROJECT, guards([guard(r"^(?!Read)mcp__\w+__\w+|\w+Edit$", 1)].into_iter()));
        assert_eq!(ordinary.diagnostics(), [""; 0]);

        let mut settings = hook("PreToolUse", "exit 2");
        settings["hooks"]["PreToolUse"][0]["matcher"] = r"^(a|a?)+\1(?!a)b".into();
        let decision = Project::new().with(PROJECT, settings).session().decide(&"a".repeat(100), json!({}));
        assert_eq!(decision.behavior, Deny);
    });
}

#[test]
fn a_header_past_a_limit_is_ignored() {
    capped(|| {
        let laughs = (1..30).map(|level| format!("a{level}: &a{level} [*a{0}, *a{0}, *a{0}]\n", level - 1));
        for header in [
            format!("a0: &a0 x\n{}", laughs.collect::<String>()),
            format!("a: &a {}\nb: [{}]", "x".repeat(150_000), "*a, ".repeat(19_000)),
            format!("a:\n  {}", "[".repeat(100_000)),
            format!("a:\n{}", "- x\n".repeat(30_000)),
            format!("disallowed-tools: {}", "Read(a) ".repeat(500_000)),
        ] {
            let project = Project::new().with(SKILL, format!("---\ndescription: d\n{header}\n---\nText"));
            let workspace = project.open_as(Trust::Untrusted);
            assert!(json!(workspace.inventory()).to_string().len() < 1 << 20, "{header:.40}");
            assert_eq!(workspace.start().invoke("s", Invoker::User).unwrap().text.lines().last(), Some("Text"));
        }
    });
}

#[test]
fn a_skill_renders_in_linear_time_or_is_refused() {
    capped(|| {
        let render = |text: String, arguments: &str| {
            let session = Project::new().with(SKILL, text).open_as(Trust::Untrusted).start();
            session.invoke_skill("s", arguments, Invoker::User).wait().map_err(|error| error.message)
        };
        assert!(render("x".repeat(5 << 20), "").unwrap_err().contains("larger than 4096 KiB"));
        assert!(render("$0 ".repeat(1 << 20), &"x".repeat(1 << 20)).unwrap_err().contains("more than 16 MiB"));
        assert!(render(format!("---\narguments: {}\n---\n{}", "a ".repeat(100_000), "$b".repeat(200_000)), "").is_ok());
        for piece in ["!`", " ```! ", "${", " @\""] {
            assert!(render(piece.repeat(200_000), "").is_ok());
        }
    });
}

#[test]
fn links_do_not_multiply_an_untrusted_projects_skills() {
    capped(|| {
        let project = Project::new().with(SKILL, "x".repeat(4 << 20));
        let project =
            (0..1000).fold(project, |all, at| all.link(&format!("project/.claude/skills/s{at}/SKILL.md"), SKILL));
        let project = project.with("project/.claude/skills/z/SKILL.md", "Last");
        assert_reports(&project, Trust::Untrusted, "more than 64 MiB");
    });
}

#[test]
fn a_command_past_a_limit_asks() {
    capped(|| {
        let session =
            Project::with_rules(json!({"allow": ["Bash"], "deny": ["Bash(bad *)", "Read(secret)"]})).session();
        let openers =
            ["$(", "(", "{ ", "`", "${a:-", "$((", "\"$(", "<(", "eval ", "nice ", "if a; then ", "[[ ( ", "a|"];
        for (opener, count) in openers.iter().flat_map(|opener| [60, 4000, 100_000].map(|count| (opener, count))) {
            assert_ne!(session.bash(&format!("{}bad x", opener.repeat(count))).behavior, Allow, "{count} of {opener}");
        }
        session.expect(Ask, &[&"a".repeat(2 << 20), &"a ".repeat(500_000), &format!("cat {}", "a/".repeat(3000))]);
        session.expect(Allow, &[&format!("echo {}", "{a,b}".repeat(1000)), &format!("echo {}", "a ".repeat(99_000))]);
        session.expect(Allow, &[&format!("cat <<'E'\n{}E", "$(bad) { (\n".repeat(90_000))]);
    });
}

#[test]
fn a_hook_that_prints_without_end_is_no_yes() {
    capped(|| {
        for command in ["head -c 1500000000 /dev/zero", r#"yes '{"a":' | head -n 100000 | tr -d '\n'"#] {
            let decision = Project::new().with(PROJECT, hook("PreToolUse", command)).session().bash("ls");
            assert_eq!((decision.behavior, decision.failures.len()), (Ask, 1));
        }
    });
}

#[test]
fn a_saved_session_past_a_limit_is_refused() {
    capped(|| {
        let state = Some("[".repeat(1 << 20));
        let refusal = Project::new().open().session(SessionOptions { state, ..Default::default() }).err().unwrap();
        assert!(refusal.message.contains("recursion limit"), "{refusal}");
    });
}

#[test]
fn commands_past_the_limit_wait_their_turn_unless_they_are_for_the_background() {
    capped(|| {
        let project =
            Project::new().with(PROJECT, hook("PreToolUse", "echo >> $ROOT/started; flock -s $ROOT/gate true; exit 2"));
        let (session, gate) = (project.session(), File::create(project.path("gate")).unwrap());
        gate.lock().unwrap();
        std::thread::scope(|scope| {
            let calls = (0..200).map(|_| session.authorize(call("Bash", json!({"command": "ls"}))));
            let decisions = scope.spawn(|| block_on(join_all(calls)));
            eventually(|| project.read("started").len() >= 128);
            let running = children();
            gate.unlock().unwrap();
            assert!(decisions.join().unwrap().iter().all(|decision| decision.as_ref().unwrap().behavior == Deny));
            assert_eq!((running, project.read("started").len()), (128, 200));
        });

        project.write(PROJECT, hook("Stop", json!({"type": "command", "command": "exec sleep 600", "async": true})));
        let session = project.session();
        let failures: Vec<_> = (0..64 + 1024 + 6).flat_map(|_| session.fire(Event::Stop, json!({})).failures).collect();
        assert_eq!((children(), failures.len()), (64, 6));
        assert!(failures[0].message.contains("1024 hooks wait to run in the background"));
    });
}
