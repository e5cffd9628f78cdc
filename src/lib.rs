//! Row IDs for columnar data.
//!
//! Every function is an entry of one [catalogue](functions::all). Bind an entry to its
//! arguments once, then run the kernel on each batch:
//!
//! ```
//! use rowstamp::function::Options;
//!
//! let kernel = rowstamp::functions::find("rng_id")?.bind(&[], &Options::default())?;
//! assert_eq!(kernel.run(&[], 1000)?.len(), 1000);
//! # Ok::<(), rowstamp::Error>(())
//! ```
//!
//! With the feature `datafusion`, `rowstamp::datafusion::register_all` adds them all to
//! a `SessionContext`. Modules that this page does not list may change in any release.

#[cfg(feature = "udf")]
pub mod datafusion;
#[cfg(feature = "jvm")]
mod jvm;
#[cfg(feature = "python")]
mod python;

pub mod function;
pub mod functions;

mod column;
mod cpu;
mod entropy;
mod error;
mod process;
mod vault;

// Public for the integration tests and benchmarks.
#[doc(hidden)]
pub mod clock;
#[doc(hidden)]
pub mod codec;
#[doc(hidden)]
pub mod disk;
#[doc(hidden)]
pub mod id;
#[doc(hidden)]
pub mod ledger;
#[doc(hidden)]
pub mod md5;
#[doc(hidden)]
pub mod node;
#[doc(hidden)]
pub mod numbering;
#[doc(hidden)]
pub mod scheme;
#[doc(hidden)]
pub mod store;

pub use error::{Error, ErrorKind, Result};

/// glibc gives each batch's freed pages back to the system, and faulting them in again
/// takes ten times as long as filling them.
#[cfg(any(feature = "python", feature = "jvm"))]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// An environment variable's text, unless it is unset or blank.
fn setting(name: &str) -> Option<String> {
    let text = std::env::var_os(name)?.to_string_lossy().trim().to_owned();
    (!text.is_empty()).then_some(text)
}
