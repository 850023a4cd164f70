//! `agentcore`: a host like any other, with no rule of its own.

mod arguments;
mod commands;
mod show;
mod sign_in;

use std::io::{self, Write};
use std::process::ExitCode;

use agentcore::{Error, ErrorKind};
use clap::Parser;
use serde_json::json;

const NO: u8 = 1;
const NOT_SERVED: u8 = 2;

fn print(mut stream: impl Write, text: &str) {
    // A reader that has gone away, as `head` does, is no error.
    if !text.is_empty() {
        drop(writeln!(stream, "{text}"));
    }
}

fn fail(error: &Error, as_json: bool) -> ExitCode {
    match as_json {
        true => print(io::stdout(), &json!({"error": error}).to_string()),
        false => print(io::stderr(), &show::printable(&format!("error: {error}"))),
    }
    ExitCode::from(if error.kind == ErrorKind::Refused { NO } else { NOT_SERVED })
}

fn main() -> ExitCode {
    let cli = match arguments::Cli::try_parse() {
        Ok(cli) => cli,
        Err(usage) if usage.use_stderr() && std::env::args_os().any(|word| word == "--json") => {
            return fail(&Error::invalid_input(usage.to_string().trim().trim_start_matches("error: ")), true);
        }
        Err(usage) => usage.exit(),
    };
    match commands::run(cli.command, &cli.options) {
        Ok(reply) => {
            print(io::stderr(), &show::printable(&reply.notes.join("\n")));
            print(io::stdout(), &if cli.options.json { reply.json.to_string() } else { show::printable(&reply.text) });
            ExitCode::from(if reply.is_yes { 0 } else { NO })
        }
        Err(error) => fail(&error, cli.options.json),
    }
}
