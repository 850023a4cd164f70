//! `agentcore`: a host like any other, with no rule of its own. It is a library so that the Python package can hold it.

mod arguments;
mod cases;
mod commands;
mod consent;
mod help;
mod interrupt;
mod platform;
mod progress;
mod reply;
mod show;
mod sign_in;
mod state_file;
mod terminal;

use std::ffi::OsString;

use agentcore::{Error, ErrorKind};
use clap::Parser;
use serde_json::json;
use terminal::{BAD, Text};

const YES: u8 = 0;
const NO: u8 = 1;
const NOT_SERVED: u8 = 2;

fn fail(error: &Error, as_json: bool) -> u8 {
    match as_json {
        true => terminal::print_json(&json!({"error": error})),
        false => terminal::note(&Text::styled(BAD, "error: ").and(Text::block(&error.message))),
    }
    if error.kind == ErrorKind::Refused { NO } else { NOT_SERVED }
}

/// Runs the command line with these words after the program's name, and gives the exit status. Once it has waited
/// for a hook or a server it owns the process's signals, so the caller should exit when it returns.
pub fn run(words: Vec<OsString>) -> u8 {
    let wants_json = words.iter().any(|word| word == "--json");
    let cli = match arguments::Cli::try_parse_from(["agentcore".into()].into_iter().chain(words)) {
        Ok(cli) => cli,
        Err(usage)
            if usage.use_stderr()
                && usage.kind() != clap::error::ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand =>
        {
            return fail(&Error::invalid_input(usage.to_string().trim().trim_start_matches("error: ")), wants_json);
        }
        Err(help) => {
            drop(help.print());
            return if help.use_stderr() { NOT_SERVED } else { YES };
        }
    };
    match commands::run(cli.command, &cli.options) {
        Ok(reply) => {
            if cli.options.json {
                terminal::print_json(&reply.json)
            } else {
                terminal::print(&reply.text)
            }
            terminal::note(&reply.notes);
            if reply.is_yes { YES } else { NO }
        }
        Err(error) => fail(&error, cli.options.json),
    }
}
