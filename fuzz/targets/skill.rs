//! A skill's arguments on the first line, then its file. Its hooks are off, and its inline shell is only recorded.
#![no_main]

use std::sync::{Arc, Mutex};

use agentcore::{BundledSkill, HostFunction, Invoker, Service, Workspace};
use agentcore_fuzz::{may_leave, options, start};
use serde_json::json;

const QUOTING: &str = "!`echo \"$ARGUMENTS\" '$ARGUMENTS' \"$(echo '$ARGUMENTS')\"`";

fn open(text: &str) -> Workspace {
    let mut options = options(json!({"disableAllHooks": true, "permissions": {"allow": ["Bash"]}}));
    let skill =
        |(name, text): (&str, &str)| BundledSkill { name: name.into(), text: text.into(), ..Default::default() };
    options.skills.bundled = [("fuzzed", text), ("quoting", QUOTING)].map(skill).into();
    Workspace::open(options).unwrap()
}

/// The commands that it would run, or `None` if it is refused.
fn commands(workspace: &Workspace, name: &str, arguments: &str) -> Option<Vec<String>> {
    let (session, commands) = (start(workspace), Arc::new(Mutex::new(Vec::new())));
    let kept = commands.clone();
    let record = HostFunction::new(move |request| {
        kept.lock().unwrap().push(request["command"].as_str().unwrap().to_owned());
        Ok("output".into())
    });
    session.serve(Service::RunShell, record);
    session.invoke_skill(name, arguments, Invoker::Host).wait().ok()?;
    Some(commands.lock().unwrap().clone())
}

libfuzzer_sys::fuzz_target!(|input: &str| {
    let Some((arguments, text)) = input.split_once('\n').filter(|_| !may_leave(input)) else { return };
    let workspace = open(text);
    if !text.contains('\r') {
        let from_windows = open(&format!("\u{feff}{}", text.replace('\n', "\r\n")));
        assert_eq!(from_windows.inventory(), workspace.inventory(), "a byte order mark or CRLF changes it");
    }
    if let Some((with, without)) = commands(&workspace, "fuzzed", arguments).zip(commands(&workspace, "fuzzed", "")) {
        assert_eq!(with.len(), without.len(), "an argument adds or removes a command");
    }
    if let Some(commands) = commands(&workspace, "quoting", arguments) {
        let (flat, _) =
            commands[0].rsplit_once(&format!(" \"$(echo '{}')\"", arguments.replace('\'', r"'\''"))).unwrap();
        assert_eq!(shlex::split(flat).unwrap(), ["echo", arguments, arguments], "an argument does not stay text");
    }
});
