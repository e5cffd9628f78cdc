//! The integration tests, linked as one binary.

#[cfg(feature = "slt")]
mod datafusion;
mod md5;
mod support;
