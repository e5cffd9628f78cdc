//! ULIDs: 48 bits of Unix milliseconds and 80 random ones, as 26 characters.

use super::unix_ms_48;
use crate::Result;
use crate::codec::base32;
use crate::error::error;

pub const TEXT_LEN: usize = 26;

const RANDOM_BITS: u32 = 80;

pub fn unix_ms(ulid: u128) -> i64 {
    (ulid >> RANDOM_BITS) as i64
}

pub fn random(ulid: u128) -> [u8; 10] {
    let [_, _, _, _, _, _, random @ ..] = ulid.to_be_bytes();
    random
}

/// The last ULID that was handed out.
#[derive(Debug, Default)]
pub struct Sequence(pub Option<u128>);

impl Sequence {
    /// The first of `rows` consecutive ULIDs, at least one, that follow all earlier ones.
    pub fn reserve(&mut self, now_ms: i64, rows: usize, random: u128) -> Result<u128> {
        let (base, step) = match self.0.filter(|&last| unix_ms(last) >= now_ms) {
            Some(last) => (last, 1),
            None => {
                (u128::from(unix_ms_48(now_ms)?) << RANDOM_BITS | random % (1 << RANDOM_BITS), 0)
            }
        };
        let last = base.checked_add(step + rows as u128 - 1);
        let last = last.filter(|&last| unix_ms(last) == unix_ms(base)).ok_or_else(|| {
            error!(Guarantee, "this millisecond's ULIDs would overflow; try again in the next")
        })?;
        self.0 = Some(last);
        Ok(base + step)
    }
}

/// Writes `first` and the ULIDs that follow it.
pub fn write_texts(first: u128, texts: &mut [[u8; TEXT_LEN]]) {
    let digit = |bits: u128| base32::ALPHABET[bits as usize % 32];
    let mut text = [0; TEXT_LEN];
    for (row, out) in texts.iter_mut().enumerate() {
        let ulid = first + row as u128;
        // All but the last two characters hold for 1,024 rows.
        if row == 0 || ulid.is_multiple_of(1024) {
            text = std::array::from_fn(|place| digit(ulid >> (5 * (TEXT_LEN - 1 - place))));
        }
        *out = text;
        [out[TEXT_LEN - 2], out[TEXT_LEN - 1]] = [digit(ulid >> 5), digit(ulid)];
    }
}

/// Reads 26 characters of Crockford's base32 that fit 128 bits.
pub fn parse(text: &[u8]) -> Option<u128> {
    let mut digits = base32::digits(text);
    let first = digits.next()?.filter(|&digit| digit < 8)?;
    let ulid = (1..TEXT_LEN)
        .try_fold(u128::from(first), |ulid, _| Some(ulid << 5 | u128::from(digits.next()??)))?;
    digits.next().is_none().then_some(ulid)
}
