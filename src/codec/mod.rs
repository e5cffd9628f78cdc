//! Bytes as text.

pub mod base32;
pub mod base64;
pub mod hex;
pub mod uuid_text;
