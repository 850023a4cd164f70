//! Criterion benchmarks of the core's hot paths, for comparing one commit with another.

use std::fs;
use std::hint::black_box;

use agentcore::{
    Behavior, CallbackOptions, Event, HostFunction, Invoker, Object, Session, SessionOptions, ToolCall, Workspace,
    WorkspaceOptions,
};
use criterion::{BenchmarkId, Criterion, criterion_group, criterion_main};
use serde_json::{Value, json};
use tempfile::TempDir;

fn options(folder: &TempDir, settings: Value) -> WorkspaceOptions {
    let (project, empty) = (folder.path(), folder.path().join("empty"));
    let given = json!({"cwd": project, "home": empty, "managed_dir": empty, "trust": "trusted", "settings": settings});
    serde_json::from_value(given).expect("valid options")
}

fn start(options: &WorkspaceOptions) -> Session {
    Workspace::open(options.clone())
        .and_then(|workspace| workspace.session(SessionOptions::default()))
        .expect("it loads")
}

fn authorize(criterion: &mut Criterion) {
    let folder = TempDir::new().expect("a folder");
    let calls = [
        ("one command", "Bash", json!({"command": "git task-7 --all"})),
        ("a pipeline", "Bash", json!({"command": "git task-1 && cat notes.txt | head -3"})),
        ("an edit", "Edit", json!({"file_path": "part-7/main.rs"})),
    ];
    for count in [200, 2000] {
        let rules = (0..count / 2).flat_map(|at| [format!("Bash(git task-{at} *)"), format!("Edit(part-{at}/**)")]);
        let permissions = json!({"allow": rules.collect::<Value>(), "deny": ["Bash(rm *)", "Read(.env)"]});
        let session = start(&options(&folder, json!({"permissions": permissions})));
        for (title, tool, input) in &calls {
            let decide = || session.authorize(ToolCall::new(*tool, input.clone())?).wait();
            criterion.bench_function(&format!("authorize {title}/{count}"), |bencher| {
                bencher.iter(|| assert_eq!(decide().expect("a valid call").behavior, Behavior::Allow));
            });
        }
    }
}

fn emit(criterion: &mut Criterion) {
    let folder = TempDir::new().expect("a folder");
    let fields: Object =
        serde_json::from_value(json!({"tool_name": "Bash", "tool_input": {"command": "ls"}})).expect("an object");
    let hook = json!({"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": "exit 2"}]}]}});
    let (with_callback, with_command) = (start(&options(&folder, json!({}))), start(&options(&folder, hook)));
    let deny = HostFunction::new(|_| Ok(agentcore::deny("not now")));
    with_callback.on(Event::PreToolUse, deny, &CallbackOptions::default()).expect("a valid callback");
    for (title, session) in [("emit to a callback", with_callback), ("emit to a command", with_command)] {
        criterion.bench_function(title, |bencher| {
            bencher
                .iter(|| assert!(session.emit(Event::PreToolUse, fields.clone()).wait().expect("an outcome").blocked));
        });
    }
}

fn skills(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("skills");
    for count in [50, 1000] {
        let folder = TempDir::new().expect("a folder");
        for at in 0..count {
            let own = folder.path().join(format!(".claude/skills/skill-{at}"));
            let text = format!("---\ndescription: Fixes part {at}.\n---\nFix $0.\n{}", "Read the test.\n".repeat(540));
            fs::create_dir_all(&own).and_then(|()| fs::write(own.join("SKILL.md"), text)).expect("room to write");
        }
        let options = options(&folder, json!({}));
        let session = start(&options);
        group.bench_function(BenchmarkId::new("load", count), |bencher| bencher.iter(|| start(black_box(&options))));
        group.bench_function(BenchmarkId::new("invoke", count), |bencher| {
            bencher.iter(|| session.invoke_skill("skill-7", "it", Invoker::User).wait().expect("a skill"));
        });
    }
}

criterion_group!(benches, authorize, emit, skills);
criterion_main!(benches);
