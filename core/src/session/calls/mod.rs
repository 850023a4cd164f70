//! Tool calls. `tools` runs one, `approval` asks about it, `gate` decides it, `finish` follows it.

pub(super) mod approval;
pub(super) mod breakdown;
pub(super) mod decision;
pub(super) mod finish;
pub(super) mod gate;
pub(super) mod hook_grants;
pub(super) mod host_tools;
pub(super) mod replay;
pub(super) mod stand_ins;
pub(super) mod tools;
pub(super) mod updates;
