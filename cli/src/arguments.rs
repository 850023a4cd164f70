//! The command line.

use std::io;
use std::path::PathBuf;

use agentcore::{Code, Error, Event, Invoker, Mode, Object, Result, ToolCall, Trust, WorkspaceOptions};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, Subcommand, ValueEnum};
use serde_json::json;

use crate::help;

/// Check, explain and test Claude Code's hooks, permission rules, skills, plugins and MCP servers, without a model.
#[derive(Parser)]
#[command(name = "agentcore", version, after_help = help::MAIN)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub options: Options,
}

/// For a type of the library's, so that help, errors and completions know its names.
fn one_of<T>(all: &[T]) -> impl TypedValueParser<Value = T> + use<T>
where
    T: std::str::FromStr<Err = Error> + ToString + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(all.iter().map(T::to_string)).try_map(|name| name.parse())
}

#[derive(Args)]
#[command(next_help_heading = "Workspace and session")]
pub struct Options {
    /// The start directory
    #[arg(long, global = true, value_name = "DIR")]
    pub cwd: Option<PathBuf>,
    /// What may run: untrusted (nothing), restricted (your own configuration) or trusted (the project's too). By default,
    /// your answer to `review`, or else untrusted
    #[arg(long, global = true, value_name = "LEVEL", hide_possible_values = true)]
    #[arg(value_parser = one_of(&[Trust::Untrusted, Trust::Restricted, Trust::Trusted]))]
    pub trust: Option<Trust>,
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

impl Options {
    pub fn workspace(&self, default_trust: Trust) -> WorkspaceOptions {
        WorkspaceOptions {
            cwd: self.cwd.clone(),
            trust: self.trust.unwrap_or(default_trust),
            approved: self.approved.clone(),
            home: self.home.clone(),
            managed_dir: self.managed_dir.clone(),
            add_dirs: self.add_dir.clone(),
            plugin_dirs: self.plugin_dir.clone(),
            approved_servers: self.approve_server.clone(),
            ..WorkspaceOptions::default()
        }
    }
}

fn text_of(argument: String) -> Result<String> {
    match &*argument {
        "-" => {
            let mut bytes = Vec::new();
            let text = io::Read::read_to_end(&mut io::stdin(), &mut bytes).and_then(|_| agentcore::decode_text(&bytes));
            text.map_err(|error| Error::invalid_input(format!("stdin: {error}")))
        }
        _ => Ok(argument),
    }
}

pub fn object(argument: String) -> Result<Object> {
    agentcore::parse_json("the JSON argument", &text_of(argument)?)
}

#[derive(Args)]
pub struct Call {
    /// Such as Bash, Read or mcp__server__tool
    tool: String,
    /// The tool's input as JSON, or for Bash the plain command. - reads it from stdin
    input: String,
}

impl Call {
    pub fn read(self) -> Result<ToolCall> {
        let text = text_of(self.input)?;
        // `{ ls; }` is a command, and `{"command": ` is JSON with a mistake.
        let inside = text.trim_start_matches('\u{feff}').trim().strip_prefix('{').map(str::trim_start);
        let is_command =
            |inside: &str| inside.ends_with('}') && inside.contains([';', '\n']) && !inside.starts_with(['"', '}']);
        match ["Bash", "PowerShell"].contains(&&*self.tool) && inside.is_none_or(is_command) {
            true => ToolCall::new(self.tool, json!({"command": text})),
            false => ToolCall::new(
                self.tool,
                agentcore::parse_json::<Object>(
                    r#"the input must be a JSON object, such as {"file_path": "a.txt"}"#,
                    &text,
                )?
                .into(),
            ),
        }
    }
}

#[derive(Args)]
pub struct Check {
    /// Projects, plugins, marketplaces, skills or single files. By default, all that a session here would load
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// Fail on warnings too
    #[arg(long)]
    pub strict: bool,
    /// Leave out the findings with this code
    #[arg(long, value_name = "CODE", value_delimiter = ',', value_parser = one_of(Code::ALL), hide_possible_values = true)]
    pub allow: Vec<Code>,
    /// Say what a code means, and check nothing
    #[arg(long, value_name = "CODE", value_parser = one_of(Code::ALL), hide_possible_values = true)]
    pub explain: Option<Code>,
}

#[derive(Args)]
pub struct Test {
    /// Files of cases
    #[arg(value_name = "FILE", required = true)]
    pub files: Vec<PathBuf>,
    /// Run only the cases whose name holds this text
    #[arg(long, value_name = "TEXT")]
    pub only: Option<String>,
    /// Also write the results as JUnit XML
    #[arg(long, value_name = "FILE")]
    pub junit: Option<PathBuf>,
    /// Have this program take each case's steps, to test a host of your own
    #[arg(long, value_name = "COMMAND")]
    pub host: Option<String>,
}

#[derive(Args)]
#[group(multiple = false)]
pub struct Review {
    /// Trust the project while this list stays the same
    #[arg(long)]
    pub approve: bool,
    /// Run your own configuration here, but not the project's
    #[arg(long)]
    pub reject: bool,
    /// Remove the stored answer
    #[arg(long)]
    pub forget: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Kind {
    Hooks,
    Rules,
    Skills,
    Agents,
    Plugins,
    Servers,
}

#[derive(Subcommand)]
pub enum Command {
    /// Find faults in a project, a plugin or a skill, running nothing
    #[command(after_help = help::CHECK)]
    Check(Check),
    /// Run your own cases against the hooks, rules and skills
    #[command(after_help = help::TEST)]
    Test(Test),
    /// Show what trusting the project would run, contact and grant, and record your answer
    #[command(after_help = help::REVIEW)]
    Review(Review),
    #[command(flatten)]
    InSession(SessionCommand),
    /// Print a script that completes these commands in your shell
    #[command(after_help = help::COMPLETIONS)]
    Completions { shell: clap_complete::Shell },
}

#[derive(Subcommand)]
pub enum SessionCommand {
    /// Show how a tool call would be decided, running nothing
    #[command(after_help = help::EXPLAIN)]
    Explain(Call),
    /// Decide a tool call: run its hooks and apply the rules
    #[command(after_help = help::AUTHORIZE)]
    Authorize(Call),
    /// Show what was loaded, and why an entry is not in force
    #[command(after_help = help::LIST)]
    List {
        /// Only this kind
        kind: Option<Kind>,
    },
    /// Fire a hook event
    #[command(after_help = help::EMIT)]
    Emit {
        #[arg(value_parser = one_of(Event::ALL))]
        event: Event,
        /// The event's own fields, or - to read them from stdin
        #[arg(value_name = "JSON", default_value = "{}")]
        fields: String,
    },
    /// Print the list of skills that the model would get
    Listing,
    /// Render a skill
    #[command(after_help = help::SKILL)]
    Skill {
        /// As it would be typed after the slash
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
    #[command(after_help = help::CALL)]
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
