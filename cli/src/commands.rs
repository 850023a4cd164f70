//! Carries out one command.

use agentcore::{
    Behavior, HostFunction, Result, ServerState, Service, Session, SessionOptions, Severity, State, Trust, Workspace,
};
use clap::CommandFactory;
use serde_json::json;

use crate::arguments::{self, Call, Check, Cli, Command, Options, SessionCommand};
use crate::progress::Watcher;
use crate::reply::{Reply, reply};
use crate::show::{self, Account, Places};
use crate::terminal::Text;
use crate::{cases, consent, interrupt, sign_in, state_file};

pub fn run(command: Command, options: &Options) -> Result<Reply> {
    match command {
        Command::Check(arguments) => check(&arguments, options),
        Command::Test(arguments) => cases::test(&arguments, options),
        Command::Review(arguments) => consent::review(&arguments, options),
        Command::InSession(command) => in_session(command, options),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "agentcore", &mut script);
            let script = String::from_utf8_lossy(&script);
            Ok(reply(json!({"text": script}), Text::block(&script), true))
        }
    }
}

fn check(arguments: &Check, options: &Options) -> Result<Reply> {
    if let Some(code) = arguments.explain {
        return Ok(reply(json!({"code": code, "meaning": code.meaning(), "help": code.fix()}), show::code(code), true));
    }
    let mut found = agentcore::check(&options.workspace(Trust::Untrusted), &arguments.paths)?;
    found.diagnostics.retain(|finding| !arguments.allow.contains(&finding.diagnostic.code));
    let fails =
        found.diagnostics.iter().any(|finding| arguments.strict || finding.diagnostic.severity == Severity::Error);
    Ok(reply(&found, show::check(&found, &Places::new(options)), !fails))
}

fn in_session(command: SessionCommand, options: &Options) -> Result<Reply> {
    let workspace = consent::open(options)?;
    let session = workspace.session(SessionOptions {
        mode: options.mode,
        state: options.state.as_deref().map(state_file::read).transpose()?.flatten(),
        // What it prints names these files, and it exits at once.
        output_dir: Some(std::env::temp_dir()),
        ..SessionOptions::default()
    })?;
    if options.yes {
        session.serve(Service::Approve, HostFunction::approver(|_| true));
    }
    let reply = answer(command, &workspace, &session, &Places::new(options));
    workspace.close().wait()?;
    if let Some(file) = &options.state {
        state_file::write(file, &session.save()?)?;
    }
    reply
}

fn answer(command: SessionCommand, workspace: &Workspace, session: &Session, places: &Places) -> Result<Reply> {
    let watcher = Watcher::of(session);
    let decided = |call: Call, runs_hooks: bool| -> Result<Reply> {
        let call = call.read()?;
        let asked = call.input.clone();
        let decision =
            if runs_hooks { watcher.wait("the hooks", session.authorize(call)) } else { session.explain(call) }?;
        let (command_parts, hook_runs) = (session.command_parts(&decision)?, watcher.hook_runs());
        let account = Account { is_rewritten: decision.input != asked, decision, command_parts, hook_runs, runs_hooks };
        let text = show::decision(&account, show::caveats(&workspace.inventory()), places);
        Ok(reply(show::without_credentials(json!(account)), text, account.decision.behavior == Behavior::Allow))
    };
    Ok(match command {
        SessionCommand::List { kind } => {
            let inventory = workspace.inventory();
            reply(show::inventory_json(&inventory, kind), show::inventory(&inventory, kind, places), true)
        }
        SessionCommand::Explain(call) => decided(call, false)?,
        SessionCommand::Authorize(call) => decided(call, true)?,
        SessionCommand::Emit { event, fields } => {
            let outcome = watcher.wait("the hooks", session.emit(event, arguments::object(fields)?))?;
            let is_yes = !outcome.blocked && !outcome.stopped && outcome.permission <= Some(Behavior::Allow);
            let text = show::outcome(&outcome, &watcher.hook_runs(), places);
            reply(
                show::without_credentials(json!(outcome)),
                Text::paragraphs([text, show::caveats(&workspace.inventory())]),
                is_yes,
            )
        }
        SessionCommand::Listing => {
            let text = session.skill_listing()?;
            reply(json!({"text": text}), Text::block(&text), true)
        }
        SessionCommand::Skill { name, args, by } => {
            let skill = watcher.wait("the skill", session.invoke_skill(&name, &args, by))?;
            reply(&skill, Text::block(&skill.text), true)
        }
        SessionCommand::Tools => {
            let tools = watcher.wait("the servers", session.tools())?;
            let servers = workspace.inventory().servers.into_iter().filter(|server| server.state != State::Shadowed);
            let notes = servers
                .filter_map(|server| Some(format!("note: no tools from {}: {}", server.name, server.reason?).into()));
            Reply { notes: Text::lines(notes), ..reply(&tools, show::tools(&tools), true) }
        }
        SessionCommand::Call(call) => {
            let result = watcher.wait("the server", session.call_tool(call.read()?, None))?;
            reply(&result, show::tool_result(&result, places), !result.error)
        }
        SessionCommand::Servers => {
            let servers = watcher.wait("the servers", session.connect_all())?;
            let is_well =
                servers.iter().all(|server| !matches!(server.state, ServerState::Failed | ServerState::NeedsAuth));
            reply(&servers, Text::lines(servers.iter().map(show::server)), is_well)
        }
        SessionCommand::Login { server, paste } => {
            sign_in::prepare(session, paste);
            let status = interrupt::wait(session.login(&server), || {})?;
            reply(&status, show::server(&status), true)
        }
        SessionCommand::Logout { server } => {
            reply(watcher.wait("the server", session.logout(&server))?, format!("{server}: signed out").into(), true)
        }
    })
}
