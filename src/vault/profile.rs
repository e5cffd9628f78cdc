//! A profile: the rules that turn values into a key.

use super::digest::Digest;
use crate::Result;
use crate::error::error;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Profile {
    pub digest: Digest,
    /// Drop the spaces around a string.
    pub trim: bool,
    /// Upper-case a string's ASCII letters.
    pub upper: bool,
}

impl Profile {
    pub const DEFAULT: Self = Self { digest: Digest::Md5, trim: false, upper: false };

    /// Reads `name[:option…]`, in any letter case.
    pub fn parse(text: &str) -> Result<Self> {
        let lower = text.to_ascii_lowercase();
        let mut words = lower.split(':').map(str::trim);
        if words.next() != Some("default") {
            return Err(error!(Argument, "{text:?} is no profile; the profiles are: default"));
        }
        let mut profile = Self::DEFAULT;
        for option in words {
            match option {
                "md5" => profile.digest = Digest::Md5,
                "sha1" => profile.digest = Digest::Sha1,
                "sha256" => profile.digest = Digest::Sha256,
                "trim" => profile.trim = true,
                "upper" => profile.upper = true,
                _ => {
                    return Err(error!(
                        Argument,
                        "{option:?} is no option; the options are: md5, sha1, sha256, trim, upper"
                    ));
                }
            }
        }
        Ok(profile)
    }
}
