//! Hook events: `emit`, then `lifecycle`, `dispatch` and `handlers`.

pub(super) mod command;
pub(super) mod dispatch;
pub(super) mod emit;
pub(super) mod env_script;
pub(super) mod handlers;
pub(super) mod judge;
pub(super) mod lifecycle;
pub(super) mod notices;
pub(super) mod stops;
pub(super) mod watch;
pub(super) mod worktree;
