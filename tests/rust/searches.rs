//! The files that searches, globs and links reach.

use agentcore::Behavior::{Allow, Ask, Deny};
use agentcore::Mode;
use serde_json::json;

use crate::project::{Project, Shorthand};

fn project() -> Project {
    Project::with_rules(json!({"deny": ["Read(.env)", "Read(/secrets/**)", "Read(*.pem)"]}))
        .with("project/.env", "TOKEN=1")
        .with("project/keys/deep/a.pem", "key")
        .with("project/src/a.py", "a")
}

#[test]
fn filters_apply_before_a_denied_file_is_asked_about() {
    let project = project();
    let session = project.session();
    session
        .expect(Allow, &["grep -r --include='*.py' x .", "grep -r --include=*.py x", "rg -t py x", "rg -g '*.py' x"]);
    session
        .expect(Allow, &["grep -r --exclude=.env --exclude-dir=keys x .", "rg -g '!.env' -g '!keys' x", "rg --files"]);
    session.expect(Ask, &["grep -r --include='*.pem' x .", "grep -r --exclude=a --include='*.py' x .", "rg -g '*' x"]);
    session.expect(Ask, &["grep -r --exclude=.env x .", "rg -t py -g '*.pem' x", "rg --iglob '*.PEM' x"]);
    for (field, value, behavior) in
        [("type", "py", Allow), ("glob", "src/**/*.py", Allow), ("glob", "*.py,*.pem", Ask), ("type", "unknown", Ask)]
    {
        assert_eq!(session.decide("Grep", json!({"pattern": "x", field: value})).behavior, behavior, "{value}");
    }
}

#[test]
fn what_find_hands_over_is_a_search() {
    let project = project();
    for session in [project.session(), project.session_in(Mode::BypassPermissions)] {
        session
            .expect(Allow, &["find . -name '*.py' | xargs grep x", "find src -type f | sort | head -5 | xargs wc -l"]);
        session.expect(Allow, &["find . -name '*.py' -print0 | xargs -0 cat", "find src | xargs -I{} cat {}"]);
        session.expect(Allow, &["find . -name '*.py' -exec grep x {} +", r"find src -exec echo {} \; -exec cat {} \;"]);
        session.expect(Allow, &["find . -path ./keys -prune -o ! -name .env -print | xargs cat"]);
        session.expect(Ask, &["find . | xargs cat", "find . ! -name '*.py' -exec cat {} +"]);
        session.expect(Ask, &["find . -name '*.py' -o -name '*.pem' | xargs cat", "find . -print -name a | xargs cat"]);
        session.expect(Ask, &["find src -printf '.env\\n' | xargs cat", "find src | sort < list | xargs cat"]);
        session.expect(Ask, &["find . -name keys -exec grep -r x {} +"]);
        session
            .expect(Ask, &["find src 2>&1 | xargs cat", "find src |& xargs cat", r"find src -exec cat {}/../.env \;"]);
    }
    project.session().expect(Ask, &["find src -name none | xargs grep -r x"]);
    project.session().expect(Ask, &["find src | xargs rm", "find src | xargs uniq", "find src -exec sed -n {} +"]);
}

#[test]
fn a_found_name_may_stand_for_another_file() {
    let project = project().with("project/odd/a .env b.py", "").link("project/linked/a.py", "project/.env");
    for session in [project.session(), project.session_in(Mode::BypassPermissions)] {
        session.expect(Ask, &["find odd | xargs cat", "find linked -name '*.py' -exec cat {} +"]);
        session.expect(Allow, &["find odd -print0 | xargs -0 cat", "find linked -type f | xargs cat"]);
    }
}

#[test]
fn a_line_cannot_hide_a_file_behind_what_it_makes() {
    let project = project();
    let editing = project.session_in(Mode::AcceptEdits);
    editing.expect(Ask, &["mkdir t && cd t && touch a ./--pre=sh && rg x *"]);
    editing.expect(Allow, &["touch b.py && wc -l *.py"]);
    let bypassing = project.session_in(Mode::BypassPermissions);
    bypassing.expect(Deny, &["cat **/*.pem", "ln -s ../.env src/x; cat src/x", "ln -s keys k; cat k/*/*"]);
    bypassing.expect(Allow, &["npm test && cat logs/*.txt", "mkdir -p out && cp src/*.py out", "ln -s src s; ls s"]);
}

#[test]
fn a_path_that_differs_by_process_may_be_any_file() {
    let project = Project::with_rules(json!({"deny": ["Read(.env)"], "allow": ["Bash", "Read"]}));
    let session = project.session();
    for path in ["/proc/self/cwd/a", "/proc/thread-self/root/a", "/proc/self/task/1/cwd/a", "/dev/fd/7/a"] {
        assert_eq!([session.bash(&format!("cat {path}")).behavior, session.file("Read", path)], [Ask; 2], "{path}");
    }
    session.expect(Allow, &["cat /proc/self/status", "cat /dev/stdin"]);
}

#[test]
fn the_end_of_a_path_can_rule_out_a_restriction() {
    let project = project();
    let session = project.session_in(Mode::BypassPermissions);
    session.expect(Allow, &[r#"cat "$dir/main.py""#, r#"cat "$name.py""#]);
    session.expect(Ask, &["cat $dir/main.py", r#"cat "$dir/.env""#, r#"cat "${a}nv""#, r#"cat "$dir/b.pem""#]);
    project.write("project/src/.env/main.py", "");
    session.expect(Ask, &[r#"cat "$dir/main.py""#]);
}

#[test]
fn a_search_that_takes_in_a_denied_file_names_it_and_suggests_no_wildcard() {
    let project = Project::with_rules(json!({"deny": ["Read(.env)"]})).with("project/.env", "");
    let decision = project.session().bash("grep -r TOKEN .");
    assert!(decision.reason.unwrap().ends_with("/.env"));
    assert!(!json!(decision.suggestions).to_string().contains('*'));
}
