//! What a hook that nobody waited for has to say once it has ended. It decides nothing.

use serde_json::Value;

use super::statement::BLOCKING_EXIT;
use super::{Background, Ending, Hook, Statement};
use crate::wire::{self, Notice, NoticeKind, Object};

/// All of stdout, or else its first line that is an object.
fn output(stdout: &str) -> Value {
    let object = |text: &str| wire::parse_lossy::<Object>(text).ok();
    object(stdout).or_else(|| stdout.lines().find_map(object)).unwrap_or_default().into()
}

/// `None` if it has nothing to say. `subject` is the value of the event's matcher field.
pub(crate) fn notice(hook: &Hook, subject: &str, ending: Ending) -> Option<Notice> {
    let mut notice = Notice::new(NoticeKind::Hook, &hook.label);
    match ending {
        Ending::Exited(exit) if exit.code == BLOCKING_EXIT && hook.background() == Some(Background::Rewake) => {
            let text = [exit.stderr.trim(), exit.stdout.trim()].into_iter().find(|text| !text.is_empty());
            notice.kind = NoticeKind::Rewake;
            notice.context.push(text.map_or_else(|| format!("the hook [{}] exited with 2", hook.label), str::to_owned));
        }
        // All the words of an `async` hook are for the model.
        Ending::Exited(exit) if hook.background().is_some() => {
            let output = output(&exit.stdout);
            let texts = [&output["hookSpecificOutput"]["additionalContext"], &output["systemMessage"]];
            notice.context.extend(texts.into_iter().filter_map(Value::as_str).map(str::to_owned));
            notice.context.retain(|text| !text.is_empty());
            notice.failures.extend((exit.code != 0).then(|| hook.failure(exit.describe())));
        }
        other => {
            let Statement { context, messages, failure, .. } = Statement::new(hook, subject, other);
            notice.failures.extend(failure.map(|cause| hook.failure(cause)));
            (notice.context, notice.messages) = (Vec::from_iter(context), messages);
        }
    }
    (notice != Notice::new(NoticeKind::Hook, &hook.label)).then_some(notice)
}
