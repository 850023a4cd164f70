//! A policy on a disk that is held in memory.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use agentcore_policy::paths::{Reach, normalize};
use agentcore_policy::shell::Programs;
use agentcore_policy::{
    Action, Anchors, Answer, Behavior, FileKind, Files, HostTool, Mode, Next, Object, Origin, Place, Policy,
    ReasonKind, Request, Rule, RuleSet, Ruling, Source, Switches, ToolInfo, ToolList, Tools, Who, decide,
};
use serde_json::{Value, json};

pub const PROJECT: &str = "/work/project";
const HOME: &str = "/home/me";
const FILES: [&str; 4] =
    ["/work/project/.git/HEAD", "/work/project/src/main.c", "/work/project/keys/a.pem", "/work/other/deep/file"];
/// The one link, and the folder that it leads to.
const LINK: (&str, &str) = ("/work/project/link", "/work/other/deep");

#[derive(Debug)]
struct Disk;

impl Files for Disk {
    fn resolve(&self, path: &Path) -> PathBuf {
        normalize(&path.strip_prefix(LINK.0).map_or_else(|_| path.to_owned(), |below| Path::new(LINK.1).join(below)))
    }

    fn kind(&self, path: &Path) -> Option<FileKind> {
        let real = self.resolve(path);
        let file = FILES.iter().map(Path::new).find(|file| file.starts_with(&real))?;
        Some(if file == real { FileKind::File } else { FileKind::Folder })
    }

    fn list(&self, folder: &Path) -> Option<Vec<PathBuf>> {
        let real = self.resolve(folder);
        let names = FILES.iter().filter_map(|file| Path::new(file).strip_prefix(&real).ok()?.iter().next());
        Some(names.map(|name| folder.join(name)).collect())
    }

    fn tracked(&self, _: &Path, _: &mut dyn FnMut(&Path, &[u8])) -> bool {
        true
    }

    fn walk(&self, folder: &Path, reach: &Reach, visit: &mut dyn FnMut(&Path, FileKind) -> bool) -> bool {
        let below = if *reach == Reach::Itself { Vec::new() } else { self.list(folder).unwrap_or_default() };
        self.kind(folder).is_none_or(|kind| visit(folder, kind)) && below.iter().all(|own| self.walk(own, reach, visit))
    }
}

pub struct Setup {
    pub rules: Vec<Arc<RuleSet>>,
    pub tool_lists: Vec<Arc<ToolList>>,
    pub mode: Mode,
    pub switches: Switches,
    pub has_approvers: bool,
    pub declared: HashMap<String, HostTool>,
    /// What is known of every call.
    pub info: ToolInfo,
    pub anchors: Anchors,
    programs: Programs,
}

impl Tools for Setup {
    fn declared(&self, name: &str) -> Option<&HostTool> {
        self.declared.get(name)
    }

    fn describe(&self, _: &str, _: &Object) -> ToolInfo {
        self.info.clone()
    }
}

pub fn origin() -> Origin {
    Origin::new(Source::Project, Place::default())
}

pub fn object(value: Value) -> Object {
    let Value::Object(object) = value else { panic!("{value} is no object") };
    object
}

impl Setup {
    /// Takes the `permissions` of a settings file. A restriction that cannot be read gets its stand-in.
    pub fn new(permissions: Value) -> Self {
        let mut setup = Self {
            rules: Vec::new(),
            tool_lists: Vec::new(),
            mode: Mode::Default,
            switches: Switches::default(),
            has_approvers: false,
            declared: HashMap::new(),
            info: ToolInfo::default(),
            anchors: Anchors::new(Path::new(PROJECT), Path::new(HOME), Arc::new(Disk)),
            programs: Programs::default(),
        };
        let lists = [("allow", Behavior::Allow), ("ask", Behavior::Ask), ("deny", Behavior::Deny)];
        let rules = lists.into_iter().flat_map(|(list, behavior)| {
            permissions[list].as_array().into_iter().flatten().map(move |text| (text.as_str().unwrap(), behavior))
        });
        setup.rules = vec![Arc::new(RuleSet::new(rules.map(|(text, behavior)| setup.rule(text, behavior))))];
        setup
    }

    /// With one deny rule, in the mode in which nothing else would stop a call.
    pub fn denying(rule: &str) -> Self {
        Self::new(json!({"deny": [rule]})).in_mode(Mode::BypassPermissions)
    }

    pub fn rule(&self, text: &str, behavior: Behavior) -> Arc<Rule> {
        Arc::new(Rule::parse(text, behavior, origin(), Path::new(PROJECT), &self.anchors).unwrap_or_else(|cause| {
            assert_ne!(behavior, Behavior::Allow, "{text}: {cause}");
            Rule::broken(text, origin(), format!("{text} cannot be read: {cause}"))
        }))
    }

    pub fn in_mode(self, mode: Mode) -> Self {
        Self { mode, ..self }
    }

    pub fn declaring(self, tools: Value) -> Self {
        Self { declared: serde_json::from_value(tools).unwrap(), ..self }
    }

    pub fn policy(&self) -> Policy<'_> {
        Policy {
            rules: &self.rules,
            tool_lists: &self.tool_lists,
            mode: self.mode,
            anchors: &self.anchors,
            directories: std::slice::from_ref(&self.anchors.start),
            readable: &[],
            configuration: &[],
            switches: &self.switches,
            programs: &self.programs,
            tools: self,
            is_trusted: true,
            has_approvers: self.has_approvers,
        }
    }

    pub fn action(&self, tool: &str, input: Value) -> Action {
        Action::new(&self.policy(), tool, object(input), PROJECT.into())
    }

    pub fn request(&self, tool: &str, input: Value) -> Request {
        Request::new(self.action(tool, input), Vec::new())
    }

    /// Decides a request. Each party gives its answers in turn, and then there is nobody of its kind. It stops at a
    /// prompt that has no answer.
    pub fn settle(&self, mut request: Request, answers: &[(Who, Answer)]) -> Ruling {
        let (policy, mut answers) = (self.policy(), answers.to_vec());
        for _ in 0..STEPS {
            let ruling = decide(&policy, &request);
            let Next::Need(who) = ruling.next else { return ruling };
            let answer = answers.iter().position(|(by, _)| *by == who).map(|at| answers.remove(at).1);
            if who == Who::Person && answer.is_none() {
                return ruling;
            }
            request.learn(&policy, who, answer);
        }
        panic!("the call is never decided");
    }

    pub fn decide(&self, tool: &str, input: Value) -> Ruling {
        self.settle(self.request(tool, input), &[])
    }

    pub fn bash(&self, line: &str) -> Ruling {
        self.decide("Bash", command(line))
    }

    /// Decides a call in a session whose PermissionRequest hook allows it.
    pub fn approved_by_hook(mut self, tool: &str, input: Value) -> Ruling {
        self.has_approvers = true;
        self.settle(self.request(tool, input), &[(Who::Approvers(0), says(Behavior::Allow))])
    }
}

/// No call needs more facts than this.
pub const STEPS: usize = 64;

pub fn kinds(ruling: &Ruling) -> Vec<ReasonKind> {
    let mut kinds: Vec<_> = ruling.reasons.iter().map(|reason| reason.kind).collect();
    kinds.dedup();
    kinds
}

/// Returns the verdict, and each kind of reason for it.
pub fn summary(ruling: Ruling) -> (Behavior, Vec<ReasonKind>) {
    (ruling.behavior(), kinds(&ruling))
}

pub fn says(behavior: Behavior) -> Answer {
    Answer { behavior: Some(behavior), ..Answer::default() }
}

/// Returns an allow that comes with a new input.
pub fn rewrites(input: Value) -> Answer {
    Answer { rewrite: Some(object(input)), ..says(Behavior::Allow) }
}

pub fn command(line: &str) -> Value {
    json!({"command": line})
}

pub fn file(path: &str) -> Value {
    json!({"file_path": path})
}
