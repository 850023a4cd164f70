//! Limits, faults, load and a hostile repository. `tests/endure` runs the long forms.

mod faults;
mod hostile;
mod limits;
mod load;
mod ordinary_files;
pub mod process;
