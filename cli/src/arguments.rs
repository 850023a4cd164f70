//! The command line.

use std::path::PathBuf;

use agentcore::{Event, Invoker, Mode, Trust};
use clap::{Args, Parser, Subcommand};

/// Try out Claude Code's skills, hooks, permission rules and MCP servers, without a model.
///
/// Exit status: 0 done, and allowed; 1 the answer is no; 2 the request could not be served.
#[derive(Parser)]
#[command(name = "agentcore", version)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub options: Options,
}

#[derive(Args)]
#[command(next_help_heading = "Workspace and session")]
pub struct Options {
    /// The start directory
    #[arg(long, global = true, value_name = "DIR")]
    pub cwd: Option<PathBuf>,
    /// What may run: untrusted (nothing), restricted (your own configuration) or trusted (the project's too)
    #[arg(long, global = true, default_value = "untrusted")]
    pub trust: Trust,
    /// Trust the project only while `review` gives this digest
    #[arg(long, global = true, value_name = "DIGEST")]
    pub approved: Option<String>,
    /// Approve the project server that has this digest in `list --json`
    #[arg(long, global = true, value_name = "DIGEST")]
    pub approve_server: Vec<String>,
    /// Stands for ~
    #[arg(long, global = true, value_name = "DIR")]
    pub home: Option<PathBuf>,
    /// Where an administrator's settings are
    #[arg(long, global = true, value_name = "DIR")]
    pub managed_dir: Option<PathBuf>,
    /// Another working directory
    #[arg(long, global = true, value_name = "DIR")]
    pub add_dir: Vec<PathBuf>,
    /// A plugin's folder
    #[arg(long, global = true, value_name = "DIR")]
    pub plugin_dir: Vec<PathBuf>,
    /// default, acceptEdits, plan, dontAsk or bypassPermissions
    #[arg(long, global = true)]
    pub mode: Option<Mode>,
    /// Approve what `call` and `skill` would ask about
    #[arg(long, global = true)]
    pub yes: bool,
    /// Resume the session from this file if it exists, and save it there afterwards
    #[arg(long, global = true, value_name = "FILE")]
    pub state: Option<PathBuf>,
    /// Print one JSON value
    #[arg(long, global = true)]
    pub json: bool,
}

#[derive(Args)]
pub struct Call {
    /// Such as Bash, Read or mcp__server__tool
    pub tool: String,
    /// The tool's input, or - to read it from stdin
    #[arg(value_name = "JSON")]
    pub input: String,
}

#[derive(Subcommand)]
pub enum Command {
    /// Show what was loaded, and what is wrong with it
    List,
    /// Show what trusting the project would run and grant
    Review,
    /// Decide a tool call: run its hooks and apply the rules
    Authorize(Call),
    /// Show how a tool call would be decided, running nothing
    Explain(Call),
    /// Fire a hook event
    Emit {
        /// Such as SessionStart or UserPromptSubmit
        event: Event,
        /// The event's own fields, or - to read them from stdin
        #[arg(value_name = "JSON", default_value = "{}")]
        fields: String,
    },
    /// Print the list of skills that the model would get
    Listing,
    /// Render a skill
    Skill {
        name: String,
        /// Its arguments, as they would be typed
        #[arg(long, default_value = "", allow_hyphen_values = true)]
        args: String,
        /// user, model or host
        #[arg(long, default_value = "user")]
        by: Invoker,
    },
    /// Start the MCP servers and list the tools that the model would get
    Tools,
    /// Call an MCP tool or Skill, behind the gate
    Call(Call),
    /// Connect to the MCP servers and show how each stands
    Servers,
    /// Sign in to an MCP server. A registered client's secret is read from MCP_CLIENT_SECRET
    Login {
        server: String,
        /// Open no browser, and read the address that yours was sent to from stdin
        #[arg(long)]
        paste: bool,
    },
    /// Forget an MCP server's tokens, and have them revoked
    Logout { server: String },
}
