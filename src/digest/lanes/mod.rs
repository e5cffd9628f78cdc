//! MD5 and SHA-256 of many messages at once, one message to each lane of the CPU's vectors.
//!
//! The crates take one message at a time, and docs/performance.md shows what the lanes gain.

mod md5;
mod messages;
mod schedule;
mod sha256;
#[cfg(target_arch = "x86_64")]
mod sha_pairs;
#[cfg(target_arch = "x86_64")]
mod sha_vectors;
mod simd;
mod slots;
mod tier;
mod vector;

pub use messages::{Messages, copy_short};
pub use slots::Slots;
pub use tier::Tier;
