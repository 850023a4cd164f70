//! Git is read-only only in the project's own repository, and only if it prints no restricted file.

use std::process::Command;

use agentcore::Behavior::{Allow, Ask};
use serde_json::json;

use crate::project::{Project, Shorthand};

fn git(project: &Project, arguments: &str) -> String {
    let output = Command::new("git")
        .args(["-c", "user.name=t", "-c", "user.email=t@example.com"])
        .args(arguments.split(' '))
        .current_dir(project.path("project"))
        .env_clear()
        .envs([("PATH", std::env::var_os("PATH").unwrap()), ("HOME", project.path("home").into())])
        .output()
        .unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

fn repository(init: &str, added: &str) -> Project {
    let project = Project::with_rules(json!({"deny": ["Read(.env)"], "allow": ["Bash(git add *)"]}))
        .with("project/.env", "TOKEN=1")
        .with("project/src/a.py", "a")
        .with("project/src/b.py", "b");
    for arguments in [init, &format!("add {added}"), "commit -m one"] {
        git(&project, arguments);
    }
    project
}

const PRINTING: &[&str] = &[
    "git diff",
    "git diff HEAD~1 .",
    "git diff --stat -p",
    "git diff -- '*env'",
    "git -C src diff",
    "git log -p",
    "git log -p --grep src",
    "git log -p src --",
    "git show",
    "git show HEAD:src/a.py HEAD",
    "git grep TOKEN",
    "git grep TOKEN HEAD",
    "git stash show -p",
    "git status -v src",
];

#[test]
fn printing_a_tracked_file_that_is_denied_asks() {
    for (init, version) in [("init", 2), ("init", 4), ("init --object-format=sha256", 3)] {
        let project = repository(init, ".").with("project/new", "");
        git(&project, "add -N new");
        git(&project, &format!("update-index --index-version {}", version.max(3)));
        if version == 2 {
            git(&project, "rm --cached new");
        }
        let session = project.session();
        session.expect(Ask, PRINTING);
        session.expect(Ask, &[&format!("git show --stat {}", &git(&project, "rev-parse HEAD:.env")[..8])]);
        session.expect(Allow, &["git status", "git log", "git diff --stat", "git show --name-only", "git diff src"]);
        session.expect(Allow, &["git log -p -- '*.py'", "git diff -- . ':!.env'", "git show HEAD:src/a.py"]);
        session.expect(Allow, &["git blame src/a.py", "git grep x HEAD -- src", "git stash show"]);
    }
}

#[test]
fn an_untracked_file_counts_only_if_the_line_may_add_it() {
    let project = repository("init", "src");
    project.session().expect(Allow, PRINTING);
    project.session().expect(Allow, &["git diff main .", "git add src/a.py && git diff --cached"]);
    project.session().expect(Ask, &["git add -A && git diff --cached"]);
}

#[test]
fn an_index_that_cannot_be_read_asks() {
    let project = repository("init", "src").with("project/.git/index", "DIRC");
    project.session().expect(Ask, &["git diff"]);
    project.session().expect(Allow, &["git log"]);
}

#[test]
fn a_linked_work_tree_has_its_own_index() {
    let project = repository("init", ".");
    git(&project, "worktree add ../tree");
    project.write(crate::project::USER, json!({"permissions": {"deny": ["Read(.env)"]}}));
    let workspace = project.open_with(|options| options.cwd = Some(project.path("tree")));
    let session = crate::project::Start::start(&workspace);
    session.expect(Ask, &["git diff"]);
    session.expect(Allow, &["git diff src"]);
}

#[test]
fn git_is_free_only_in_the_projects_own_repository() {
    let project = repository("init", "src");
    git(&project, "init nested");
    project.session().expect(Allow, &["git -C src status", "cd src && git status"]);
    project
        .session()
        .expect(Ask, &["git -C nested status", "cd nested && git log", "git -C .. status", "git -C new log"]);
    let bare = Project::new();
    git(&bare, "init --bare");
    bare.session().expect(Ask, &["git status"]);
}
