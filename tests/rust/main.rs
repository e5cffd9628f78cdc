//! The integration tests, linked as one binary.

#[cfg(feature = "slt")]
mod datafusion;
mod keys;
mod ledger;
mod md5;
mod node;
mod release;
mod scheme;
mod simulation;
mod stores;
mod support;
