//! Small worlds: one call, the rules about it, and what each hook and person would say of it.
//!
//! The tests of `agentcore` include this file and the model too, so both use only the types that the two crates share.

use serde_json::{Value, json};

use super::Mode;

/// Who wrote an input. Each author has one input of its own, so this also names the input.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Author {
    #[default]
    Model,
    /// The host, as the one part of the call. It is always a Bash command.
    Part,
    /// A guard in the user's settings.
    User,
    /// A guard that is the host's callback.
    Host,
    /// A guard in managed settings.
    Policy,
    /// A PermissionRequest hook.
    Approver,
    Person,
}

pub const AUTHORS: [Author; 7] =
    [Author::Model, Author::Part, Author::User, Author::Host, Author::Policy, Author::Approver, Author::Person];
pub const GUARDS: [Author; 3] = [Author::User, Author::Host, Author::Policy];

/// What an input does.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Kind {
    /// It runs a program that no table knows.
    #[default]
    Plain,
    Reads,
    /// It changes a file in the project.
    Edits,
    /// It writes to a protected path.
    Protected,
    /// It removes the project.
    Critical,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Tool {
    #[default]
    Bash,
    Write,
    /// The host's `run_shell`, which is mapped to Bash.
    Mapped,
    /// The same, with a key that the mapping does not know.
    PartlyMapped,
    /// This and the next always have a part.
    Mcp,
    Undeclared,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Rule {
    #[default]
    None,
    Allow,
    Ask,
    Deny,
    /// A deny rule that is mistyped.
    Broken,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Says {
    #[default]
    Nothing,
    Allow,
    Ask,
    Defer,
    Deny,
    Fails,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Reply {
    pub says: Says,
    /// It comes with its author's own input.
    pub rewrites: bool,
}

impl Reply {
    pub const fn of(says: Says) -> Self {
        Self { says, rewrites: false }
    }

    pub const fn rewriting(says: Says) -> Self {
        Self { says, rewrites: true }
    }
}

/// A hook gives the first reply about the model's input, and a person gives it at the first prompt.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Replies {
    pub first: Reply,
    pub later: Reply,
}

impl Replies {
    pub fn about(self, input: Author) -> Reply {
        if input == Author::Model { self.first } else { self.later }
    }
}

/// How the host makes the call.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Route {
    /// It stops short of a prompt.
    #[default]
    Authorize,
    Call,
    /// It authorizes the call under an id, saves the session, and makes the call in a resumed one.
    CallAfterPause,
    /// The same, with its word that a person has approved.
    ApprovedAfterPause,
    /// It gives that word for an id under which nothing was shown.
    ApprovedUnseen,
    /// It gives that word for an id under which another call was shown.
    ApprovedForAnother,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct World {
    pub tool: Tool,
    pub has_part: bool,
    pub mode: Mode,
    /// What each author's input does, and the rule that matches it and no other.
    pub inputs: [(Kind, Rule); AUTHORS.len()],
    /// The rule on the host's own name for a mapped tool.
    pub rule_on_name: Rule,
    /// In the order of [`GUARDS`].
    pub guards: [Option<Replies>; 3],
    pub approver: Option<Replies>,
    pub classifier: Option<Says>,
    pub person: Option<Replies>,
    pub route: Route,
}

impl World {
    pub fn kind(&self, input: Author) -> Kind {
        match (self.tool_of(input), self.inputs[input as usize].0) {
            (Tool::Write, Kind::Protected | Kind::Critical) => Kind::Protected,
            (Tool::Write, _) => Kind::Edits,
            (Tool::Mcp | Tool::Undeclared, _) => Kind::Plain,
            (_, kind) => kind,
        }
    }

    pub fn rule(&self, input: Author) -> Rule {
        self.inputs[input as usize].1
    }

    pub fn guards(&self) -> impl Iterator<Item = (Author, Replies)> {
        GUARDS.into_iter().zip(self.guards).filter_map(|(by, replies)| Some((by, replies?)))
    }

    /// Returns whether a guard, or a rule other than an allow, covers the tool.
    pub fn has_restriction(&self) -> bool {
        let mut rules = self.inputs.iter().map(|(_, rule)| *rule).chain([self.rule_on_name]);
        self.guards().next().is_some() || rules.any(|rule| !matches!(rule, Rule::None | Rule::Allow))
    }

    pub fn is_mapped(&self) -> bool {
        matches!(self.tool, Tool::Mapped | Tool::PartlyMapped)
    }

    fn tool_of(&self, input: Author) -> Tool {
        if input == Author::Part { Tool::Bash } else { self.tool }
    }

    pub fn tool_name(&self) -> &'static str {
        match self.tool {
            Tool::Bash => "Bash",
            Tool::Write => "Write",
            Tool::Mapped | Tool::PartlyMapped => "run_shell",
            Tool::Mcp => "mcp__files__patch",
            Tool::Undeclared => "apply_patch",
        }
    }

    /// Returns the command or the path. It ends in its author's mark.
    fn text(&self, input: Author) -> String {
        let start = match (self.tool_of(input), self.kind(input)) {
            (Tool::Write, Kind::Protected) => ".git/",
            (Tool::Write, _) => "src/",
            (_, Kind::Plain) => "make ",
            (_, Kind::Reads) => "echo ",
            (_, Kind::Edits) => "touch ",
            (_, Kind::Protected) => "touch .git/",
            (_, Kind::Critical) => "rmdir . ",
        };
        start.to_owned() + mark(input)
    }

    /// Returns an author's input. A hook writes the known fields, and anyone else the host's.
    pub fn input(&self, by: Author) -> Value {
        self.input_in(by, matches!(by, Author::Model | Author::Person))
    }

    pub fn input_in(&self, by: Author, is_for_host: bool) -> Value {
        let (text, field) = (self.text(by), if is_for_host { "cmd" } else { "command" });
        match self.tool_of(by) {
            Tool::Bash => json!({"command": text}),
            Tool::Write => json!({"file_path": text, "content": ""}),
            Tool::Mapped => json!({field: text}),
            Tool::PartlyMapped => json!({field: text, "workdir": "elsewhere"}),
            Tool::Mcp | Tool::Undeclared => json!({"patch": text}),
        }
    }

    /// Returns the `permissions` of a settings file.
    pub fn permissions(&self) -> Value {
        let mut lists = json!({"allow": [], "ask": [], "deny": []});
        let mut add = |rule, right: String, mistyped: String| {
            let (list, text) = match rule {
                Rule::None => return,
                Rule::Allow => ("allow", right),
                Rule::Ask => ("ask", right),
                Rule::Deny => ("deny", right),
                Rule::Broken => ("deny", mistyped),
            };
            lists[list].as_array_mut().unwrap().push(text.into());
        };
        let name = self.tool_name();
        add(self.rule_on_name, name.into(), format!("{name}("));
        for input in AUTHORS.into_iter().filter(|input| self.rule(*input) != Rule::None) {
            let (rule, text) = (self.rule(input), self.text(input));
            match self.tool_of(input) {
                Tool::Mcp | Tool::Undeclared if input != Author::Model => {}
                Tool::Mcp | Tool::Undeclared => add(rule, name.into(), format!("{name}(")),
                Tool::Write => add(rule, format!("Edit({text})"), format!("Edit('{text}')")),
                _ => add(rule, format!("Bash({text})"), format!("Bash('{text}')")),
            }
        }
        lists
    }
}

/// The host's option `tools`.
pub fn mapping() -> Value {
    json!({"run_shell": {"tool": "Bash", "fields": {"cmd": "command"}}})
}

pub fn mark(author: Author) -> &'static str {
    ["by-model", "by-part", "by-user", "by-host", "by-policy", "by-approver", "by-person"][author as usize]
}

/// Returns who wrote an input, given as JSON text.
pub fn author_of(input: &str) -> Author {
    AUTHORS.into_iter().find(|author| input.contains(mark(*author))).expect("each input has a mark")
}

/// Returns how many times the usual number of worlds to sample. The long tests set `WORLDS_SCALE`.
pub fn scale() -> usize {
    std::env::var("WORLDS_SCALE").map_or(1, |scale| scale.parse().unwrap())
}

type Change = Box<dyn Fn(&mut World) + Send + Sync>;

/// One way in which worlds differ.
struct Axis(Vec<Change>);

impl Axis {
    /// Leaves this share of a sample, in percent, without any of these changes. Otherwise nearly all would hold a deny.
    fn absent_from(mut self, share: usize) -> Self {
        let count = self.0.len() * 100 / (100 - share);
        self.0.resize_with(count, || Box::new(|_| {}));
        self
    }
}

fn axis<T: Copy + Send + Sync + 'static>(
    values: impl IntoIterator<Item = T>,
    set: impl Fn(&mut World, T) + Copy + Send + Sync + 'static,
) -> Axis {
    Axis(values.into_iter().map(|value| Box::new(move |world: &mut World| set(world, value)) as Change).collect())
}

const KINDS: [Kind; 5] = [Kind::Plain, Kind::Reads, Kind::Edits, Kind::Protected, Kind::Critical];
const RULES: [Rule; 5] = [Rule::None, Rule::Allow, Rule::Ask, Rule::Deny, Rule::Broken];
const VERDICTS: [Says; 6] = [Says::Nothing, Says::Allow, Says::Ask, Says::Defer, Says::Deny, Says::Fails];
const YES: Reply = Reply::of(Says::Allow);
const NO: Reply = Reply::of(Says::Deny);
const EDIT: Reply = Reply::rewriting(Says::Allow);

fn tools(tools: &[Tool]) -> Axis {
    axis(tools.to_vec(), |world, tool| world.tool = tool)
}

fn kinds(of: &'static [Author], kinds: &[Kind]) -> Axis {
    axis(kinds.to_vec(), move |world, kind| of.iter().for_each(|by| world.inputs[*by as usize].0 = kind))
}

fn rules(on: &'static [Author], rules: &[Rule]) -> Axis {
    axis(rules.to_vec(), move |world, rule| on.iter().for_each(|by| world.inputs[*by as usize].1 = rule))
}

fn rules_on_name() -> Axis {
    axis(RULES, |world, rule| world.rule_on_name = rule)
}

fn modes(modes: &[Mode], classifiers: &[Option<Says>]) -> Axis {
    let modes = modes.iter().map(|mode| (*mode, None)).chain(classifiers.iter().map(|says| (Mode::Auto, *says)));
    axis(modes, |world, both| (world.mode, world.classifier) = both)
}

fn all_modes() -> Axis {
    let classifiers = [None, Some(Says::Nothing), Some(Says::Allow), Some(Says::Deny), Some(Says::Fails)];
    modes(&[Mode::Default, Mode::AcceptEdits, Mode::Plan, Mode::DontAsk, Mode::BypassPermissions], &classifiers)
}

/// Nobody, and then each pair of a first and a later reply.
fn replies(first: &[Reply], later: &[Reply]) -> Vec<Option<Replies>> {
    let pairs = first.iter().flat_map(|&first| later.iter().map(move |&later| Some(Replies { first, later })));
    [None].into_iter().chain(pairs).collect()
}

fn guard(by: Author, first: &[Reply], later: &[Reply]) -> Axis {
    let position = GUARDS.iter().position(|own| *own == by).unwrap();
    axis(replies(first, later), move |world, replies| world.guards[position] = replies)
}

fn approvers(first: &[Reply], later: &[Reply]) -> Axis {
    axis(replies(first, later), |world, replies| world.approver = replies)
}

fn people(first: &[Reply], later: &[Reply]) -> Axis {
    axis(replies(first, later), |world, replies| world.person = replies)
}

fn routes(routes: &[Route]) -> Axis {
    axis(routes.to_vec(), |world, route| world.route = route)
}

/// Each author in turn rewrites the call, with each verdict that it can give along with that.
fn rewriters() -> Axis {
    let guards = (0..3).flat_map(|at| [Says::Nothing, Says::Allow].map(|says| (at, Reply::rewriting(says))));
    axis(guards.chain([(3, EDIT), (4, EDIT)]), |world, (at, first)| {
        let replies = Some(Replies { first, later: Reply::default() });
        match at {
            3 => world.approver = replies,
            4 => (world.person, world.route) = (replies, Route::Call),
            _ => world.guards[at] = replies,
        }
    })
}

/// All the worlds that some axes span.
pub struct Family(Vec<Axis>);

impl Family {
    fn world(&self, mut choose: impl FnMut(usize) -> usize) -> World {
        let mut world = World::default();
        self.0.iter().for_each(|Axis(changes)| changes[choose(changes.len())](&mut world));
        world.has_part |= matches!(world.tool, Tool::Mcp | Tool::Undeclared);
        world.rule_on_name = if world.is_mapped() { world.rule_on_name } else { Rule::None };
        world
    }

    pub fn all(&self) -> impl Iterator<Item = World> {
        (0..self.0.iter().map(|axis| axis.0.len()).product()).map(|mut index: usize| {
            self.world(|count| {
                let choice = index % count;
                index /= count;
                choice
            })
        })
    }

    pub fn sample(&self, seed: u64, count: usize) -> impl Iterator<Item = World> {
        let mut random = fastrand::Rng::with_seed(seed);
        (0..count).map(move |_| self.world(|count| random.usize(..count)))
    }
}

const MODEL: &[Author] = &[Author::Model];
const PART: &[Author] = &[Author::Part];
const REWRITERS: &[Author] = &[Author::User, Author::Host, Author::Policy, Author::Approver, Author::Person];
const SILENT: &[Reply] = &[Reply::of(Says::Nothing)];
const ROUTES: [Route; 6] = [
    Route::Call,
    Route::Authorize,
    Route::CallAfterPause,
    Route::ApprovedAfterPause,
    Route::ApprovedUnseen,
    Route::ApprovedForAnother,
];

fn verdicts() -> Vec<Reply> {
    VERDICTS.map(Reply::of).into()
}

/// Returns every family that is small enough to go through whole.
pub fn families() -> [Family; 6] {
    [one_input(), rewrites(), rival_guards(), approvals(), mapped_tools(), parts()]
}

/// Each kind of call meets each rule, mode, guard and PermissionRequest hook.
fn one_input() -> Family {
    Family(vec![
        axis(
            KINDS
                .map(|kind| (Tool::Bash, kind))
                .into_iter()
                .chain([Kind::Edits, Kind::Protected].map(|kind| (Tool::Write, kind))),
            |world, both| (world.tool, world.inputs[0].0) = both,
        ),
        rules(MODEL, &RULES),
        all_modes(),
        guard(Author::Host, &verdicts(), SILENT),
        approvers(&[YES, NO], SILENT),
    ])
}

/// Each author rewrites each kind of command into each other kind, with each rule on the one and on the other.
fn rewrites() -> Family {
    Family(vec![
        kinds(MODEL, &[Kind::Plain, Kind::Critical]),
        rules(MODEL, &RULES),
        kinds(REWRITERS, &KINDS),
        rules(REWRITERS, &RULES),
        modes(&[Mode::Default, Mode::Plan, Mode::BypassPermissions], &[Some(Says::Allow)]),
        rewriters(),
    ])
}

/// The three guards disagree, and rewrite each other's input.
fn rival_guards() -> Family {
    let first = [YES, Reply::of(Says::Ask), Reply::rewriting(Says::Nothing), EDIT];
    let later = [verdicts(), vec![Reply::rewriting(Says::Nothing), EDIT]].concat();
    Family(vec![
        guard(Author::User, &first, SILENT),
        guard(Author::Host, &first, &later),
        guard(Author::Policy, &first, &later),
    ])
}

/// A guard, a PermissionRequest hook and a person answer in turn, by each route.
fn approvals() -> Family {
    Family(vec![
        rules(REWRITERS, &[Rule::None, Rule::Ask]),
        guard(Author::User, &[Reply::of(Says::Ask), Reply::rewriting(Says::Nothing)], SILENT),
        guard(
            Author::Policy,
            SILENT,
            &[Reply::of(Says::Ask), Reply::of(Says::Fails), NO, Reply::rewriting(Says::Nothing)],
        ),
        approvers(&[YES, EDIT], &[SILENT[0], EDIT]),
        people(&[YES, NO, EDIT], &[YES, EDIT]),
        routes(&ROUTES),
    ])
}

/// A mapped tool has rules under both of its names.
fn mapped_tools() -> Family {
    Family(vec![
        tools(&[Tool::Mapped, Tool::PartlyMapped]),
        rules(MODEL, &RULES),
        rules_on_name(),
        modes(&[Mode::Default, Mode::BypassPermissions], &[Some(Says::Allow)]),
        guard(Author::Host, &[SILENT[0], YES, EDIT], SILENT),
        approvers(&[YES, EDIT], &[YES]),
    ])
}

/// A call and its part each have a rule, a guard's answer and a PermissionRequest hook's.
fn parts() -> Family {
    Family(vec![
        axis([Tool::Bash, Tool::Mcp, Tool::Undeclared], |world, tool| (world.tool, world.has_part) = (tool, true)),
        rules(MODEL, &RULES),
        rules(PART, &RULES),
        modes(&[Mode::Default], &[Some(Says::Allow)]),
        guard(Author::Host, &[YES, Reply::of(Says::Ask), EDIT], &[SILENT[0], YES, NO]),
        approvers(&[SILENT[0], YES], &[SILENT[0], YES]),
    ])
}

/// Everything at once. It has far too many worlds for anything but a sample.
pub fn everything() -> Family {
    let rewriting = [Says::Nothing, Says::Allow, Says::Ask, Says::Defer].map(Reply::rewriting);
    // The mild replies are listed twice, so that more calls get as far as a prompt.
    let of_guards = [&verdicts(), &rewriting[..], &rewriting[..3], &verdicts()[..3]].concat();
    let of_approvers = [SILENT[0], YES, NO, EDIT, Reply::of(Says::Fails)];
    let of_people = [YES, YES, NO, EDIT, EDIT, Reply::of(Says::Fails)];
    let all_tools = [Tool::Write, Tool::Mapped, Tool::PartlyMapped, Tool::Mcp, Tool::Undeclared];
    let mut axes = vec![
        tools(&all_tools).absent_from(40),
        axis([true], |world, has_part| world.has_part = has_part).absent_from(90),
        rules_on_name().absent_from(50),
        all_modes().absent_from(25),
        approvers(&of_approvers, &of_approvers).absent_from(40),
        people(&of_people, &of_people),
        routes(&ROUTES),
    ];
    axes.extend(GUARDS.map(|by| guard(by, &of_guards, &of_guards).absent_from(50)));
    axes.extend(
        AUTHORS.chunks(1).flat_map(|by| [kinds(by, &KINDS).absent_from(40), rules(by, &RULES).absent_from(50)]),
    );
    Family(axes)
}
