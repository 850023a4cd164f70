//! Follows hooks and servers: a spinner on the terminal while one is slow, and a record of how each hook ended.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use agentcore::{HostFunction, Operation, Result, Service, Session, hide_credentials};
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;
use serde_json::Value;

use crate::{interrupt, terminal};

const SLOW: Duration = Duration::from_millis(400);

#[derive(Clone, Serialize)]
pub struct HookRun {
    /// Its command, or else what it calls.
    pub hook: String,
    pub milliseconds: u128,
    pub stdout: String,
    pub stderr: String,
}

struct Running {
    subject: String,
    caption: String,
    since: Instant,
}

#[derive(Default)]
struct Log {
    running: Vec<Running>,
    ended: Vec<HookRun>,
}

impl Log {
    fn note(&mut self, news: &Value) {
        let text = |key: &str| news[key].as_str().unwrap_or_default().to_owned();
        let (stage, subject) = (text("stage"), text("subject"));
        let earlier = self.running.iter().position(|running| running.subject == subject).filter(|_| stage != "started");
        let since = earlier.map_or_else(Instant::now, |at| self.running.remove(at).since);
        if stage == "started" || stage == "working" {
            let count =
                news["done"].as_f64().zip(news["total"].as_f64()).map(|(done, total)| format!(" ({done} of {total})"));
            let caption = news["message"].as_str().unwrap_or(&subject).to_owned() + &count.unwrap_or_default();
            self.running.push(Running { subject, caption, since });
        } else {
            let milliseconds = since.elapsed().as_millis();
            self.ended.push(HookRun { hook: subject, milliseconds, stdout: text("stdout"), stderr: text("stderr") });
        }
    }
}

#[derive(Clone, Default)]
pub struct Watcher(Arc<Mutex<Log>>);

impl Watcher {
    pub fn of(session: &Session) -> Self {
        let watcher = Self::default();
        let own = watcher.clone();
        let note = move |news: &Value| {
            own.log().note(news);
            Ok(Value::Null)
        };
        session.serve(Service::Progress, HostFunction::new(note));
        watcher
    }

    fn log(&self) -> MutexGuard<'_, Log> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The spinner names the hooks that are running, or else `subject`. It is drawn only on a terminal.
    pub fn wait<T: 'static>(&self, subject: &str, operation: Operation<T>) -> Result<T> {
        let style =
            ProgressStyle::with_template("{spinner} {elapsed} waiting for {wide_msg}").expect("it is a constant");
        let spinner = ProgressBar::new_spinner().with_style(style);
        let result = interrupt::wait(operation, || {
            if spinner.elapsed() >= SLOW && !spinner.is_hidden() {
                let captions: Vec<_> = self.log().running.iter().map(|running| running.caption.clone()).collect();
                let awaited = if captions.is_empty() { subject.to_owned() } else { captions.join(", ") };
                spinner.set_message(terminal::harmless(&hide_credentials(&awaited)));
                spinner.tick();
            }
        });
        spinner.finish_and_clear();
        result
    }

    /// In the order in which they ended.
    pub fn hook_runs(&self) -> Vec<HookRun> {
        self.log().ended.clone()
    }
}
