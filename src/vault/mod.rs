//! Hash keys: the text of each value, the bytes made from those texts, and their digest.

pub mod digest;
pub mod encode;
pub mod profile;
pub mod text;
