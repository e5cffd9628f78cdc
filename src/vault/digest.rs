//! The digests that a key can use.

use sha2::Digest as _;

use crate::md5::{Messages, Tier};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Digest {
    Md5,
    Sha1,
    Sha256,
}

impl Digest {
    pub fn byte_len(self) -> usize {
        match self {
            Self::Md5 => 16,
            Self::Sha1 => 20,
            Self::Sha256 => 32,
        }
    }

    /// Appends the digest of each message, and clears the messages.
    pub fn drain(self, messages: &mut Messages, digests: &mut Vec<u8>) {
        match self {
            Self::Md5 => messages.digest(Tier::best(), digests),
            Self::Sha1 => digests.extend(messages.iter().flat_map(sha1::Sha1::digest)),
            Self::Sha256 => digests.extend(messages.iter().flat_map(sha2::Sha256::digest)),
        }
        messages.clear();
    }
}
