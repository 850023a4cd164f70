//! Policy's guards judge every input that something else has rewritten.

use serde_json::Value;

use super::Context;
use crate::hooks::{Folded, Selected};
use crate::source::Owner;
use crate::wire::{Behavior, Event, Object, TraceEntry};

impl Context {
    /// Runs policy's hooks alone.
    pub(super) async fn consult_policy(&self, event: Event, fields: Object, trace: &mut Vec<TraceEntry>) -> Folded {
        let (subject, mut selected) = self.select(event, &fields).unwrap_or_default();
        selected.retain(|selected| selected.hook.origin.owner == Owner::Policy);
        self.run_once(event, &subject, selected, fields, trace).await
    }

    pub(super) async fn run(
        &self,
        event: Event,
        subject: &str,
        selected: Vec<Selected>,
        fields: Object,
        trace: &mut Vec<TraceEntry>,
    ) -> Folded {
        let again = (matches!(event, Event::PreToolUse | Event::PermissionRequest)
            && !selected.is_empty()
            && self.view.has_policy_hooks(event))
        .then(|| fields.clone());
        let mut folded = self.run_once(event, subject, selected, fields, trace).await;
        if let Some(mut fields) =
            again.filter(|_| folded.rewriter != Some(Owner::Policy) && folded.advice != Some(Behavior::Deny))
            && let Some(Value::Object(input)) = folded.outcome.values.get("updatedInput")
        {
            let cwd = fields.get("cwd").and_then(Value::as_str).map_or(self.view.cwd(), std::path::Path::new);
            let input = self.with_plain_path(subject, input.clone(), cwd);
            fields.insert("tool_input".into(), input.into());
            folded.overrule(Box::pin(self.consult_policy(event, fields, trace)).await);
        }
        folded
    }
}
