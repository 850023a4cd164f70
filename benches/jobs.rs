//! Does one named job for `workers.mjs`.

use std::io::{self, Write};
use std::process::Command;
use std::{env, fs};

use agentcore::{CallbackOptions, Event, HostFunction, Invoker, Object, SessionOptions, Workspace, WorkspaceOptions};
use serde_json::json;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

fn main() -> Result<()> {
    let [_, job, options] =
        <[String; 3]>::try_from(env::args().collect::<Vec<_>>()).map_err(|_| "name a job and options")?;
    let options: WorkspaceOptions = serde_json::from_str(&options)?;
    let skills = options.cwd.as_ref().ok_or("no cwd")?.join(".claude/skills");
    let names: Vec<_> = fs::read_dir(&skills)
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.file_name().display().to_string())
        .collect();
    let event: Object = serde_json::from_value(
        json!({"tool_name": "Bash", "tool_input": {"command": "ls -la"}, "tool_use_id": "call_1"}),
    )?;
    let start = || Workspace::open(options.clone())?.session(SessionOptions::default());
    let session = start()?;
    if job == "deny" {
        session.on(
            Event::PreToolUse,
            HostFunction::new(|_| Ok(agentcore::deny("not now"))),
            &CallbackOptions::default(),
        )?;
    }
    let mut turns = names.iter().cycle();
    let mut run = || -> Result<bool> {
        let name = turns.next().map_or("", String::as_str);
        Ok(match &*job {
            "hook" => session.emit(Event::PreToolUse, event.clone()).wait()?.failures.is_empty(),
            "deny" => session.emit(Event::PreToolUse, event.clone()).wait()?.blocked,
            // With a full path and nothing else set, this is one `posix_spawn` and one `waitpid`.
            "spawn" => Command::new("/bin/sh").args(["-c", "true"]).status()?.success(),
            "load" => start()?.skill_listing()?.lines().count() == names.len(),
            "invoke" => session.invoke_skill(name, "parser", Invoker::User).wait()?.text.contains("# Fix parser"),
            "read" => fs::read_to_string(skills.join(name).join("SKILL.md"))?
                .replace("$ARGUMENTS", "parser")
                .contains("# Fix parser"),
            _ => false,
        })
    };
    for line in io::stdin().lines() {
        for _ in 0..serde_json::from_str::<[usize; 1]>(&line?)?[0] {
            assert!(run()?, "wrong result");
        }
        writeln!(io::stdout(), "done")?;
    }
    Ok(())
}
