//! Does `authorize.mjs`'s jobs in Rust: one line of JSON in, one line out when it is done.

use std::io::{self, Write};

use agentcore::{Behavior, SessionOptions, ToolCall, Workspace};
use serde_json::{Value, json};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let workspace = Workspace::open(serde_json::from_str(&std::env::args().nth(1).ok_or("no options")?)?)?;
    for line in io::stdin().lines() {
        let (count, commands, threads): (usize, Vec<Value>, usize) = serde_json::from_str(&line?)?;
        let work = || -> agentcore::Result<()> {
            let session = workspace.session(SessionOptions::default())?;
            for command in commands.iter().cycle().take(count / threads) {
                let decision = session.authorize(ToolCall::new("Bash", json!({"command": command}))?).wait()?;
                assert_eq!(decision.behavior, Behavior::Allow);
            }
            Ok(())
        };
        std::thread::scope(|scope| (0..threads).for_each(|_| drop(scope.spawn(|| work().expect("a valid call")))));
        writeln!(io::stdout(), "done")?;
    }
    Ok(())
}
