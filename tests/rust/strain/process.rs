//! Runs the current test again in other processes, which can be capped, counted and killed.

use std::process::{Child, Command, Stdio};
use std::{env, fs, thread};

use crate::project::Project;

fn this_test(prelude: &str) -> Command {
    let mut command = Command::new("sh");
    // Root would write to a read-only folder.
    let as_user = r#"[ "$(id -u)" != 0 ] || set -- setpriv --bounding-set=-dac_override,-dac_read_search "$@""#;
    command.args(["-c", &format!("set -e; {prelude}\n{as_user}\nexec \"$@\""), "sh"]).arg(env::current_exe().unwrap());
    command.args(["--exact", thread::current().name().unwrap(), "--include-ignored", "--nocapture"]);
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

/// Gives what it printed.
#[track_caller]
pub fn succeeds(child: Child) -> String {
    let output = child.wait_with_output().unwrap();
    let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success() && printed.contains("1 passed"), "{}\n{printed:.4000}", output.status);
    printed
}

/// Runs `test` alone in a process with a temporary folder of its own, after the shell commands in `prelude`.
pub fn apart(prelude: &str, test: impl FnOnce()) {
    if env::var_os("TEST_APART").is_some() {
        return test();
    }
    let folder = tempfile::tempdir().unwrap();
    let printed = succeeds(this_test(prelude).env("TEST_APART", "1").env("TMPDIR", folder.path()).spawn().unwrap());
    #[expect(clippy::print_stdout, reason = "the figures of a long run")]
    {
        println!("{printed}");
    }
}

/// With 1 GiB of memory and a minute of processor time.
pub fn capped(test: impl FnOnce()) {
    apart("ulimit -d 1048576; ulimit -t 60", test);
}

/// Starts the current test again, where [`as_rival`] then gives the same project and `name`.
pub fn rival(project: &Project, name: &str) -> Child {
    this_test("").env("TEST_ROOT", &project.root).env("TEST_RIVAL", name).spawn().unwrap()
}

pub fn as_rival() -> Option<(Project, String)> {
    Some((Project::at(env::var_os("TEST_ROOT")?.into()), env::var("TEST_RIVAL").ok()?))
}

/// Sets a soft limit of this process, such as `fsize`.
pub fn limit(resource: &str, value: &str) {
    let arguments = [format!("--pid={}", std::process::id()), format!("--{resource}={value}:")];
    assert!(Command::new("prlimit").args(arguments).status().unwrap().success());
}

/// Zombies count too.
pub fn children() -> usize {
    let own = std::process::id().to_string();
    let states =
        fs::read_dir("/proc").unwrap().filter_map(|entry| fs::read_to_string(entry.ok()?.path().join("stat")).ok());
    states.filter(|state| state.rsplit_once(") ").unwrap().1.split(' ').nth(1) == Some(&own)).count()
}
