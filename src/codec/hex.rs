//! Hexadecimal: written in lower case, read in either.

#[inline]
pub fn pair(byte: u8) -> [u8; 2] {
    // Arithmetic, not a table, so that loops over it vectorize.
    [byte >> 4, byte & 0xf].map(|nibble| nibble + if nibble < 10 { b'0' } else { b'a' - 10 })
}

pub fn append(bytes: &[u8], text: &mut Vec<u8>) {
    text.extend(bytes.iter().flat_map(|&byte| pair(byte)));
}

/// Writes two digits for each byte at the start of `text`.
#[inline]
pub fn encode(bytes: &[u8], text: &mut [u8]) {
    text.as_chunks_mut().0.iter_mut().zip(bytes).for_each(|(digits, &byte)| *digits = pair(byte));
}

/// Fills `bytes`, and says whether `text` was exactly that many pairs of digits.
pub fn decode(text: &[u8], bytes: &mut [u8]) -> bool {
    let digit = |character: u8| char::from(character).to_digit(16);
    text.len() == 2 * bytes.len()
        && text.chunks_exact(2).zip(bytes).all(|(pair, byte)| {
            let value = digit(pair[0]).zip(digit(pair[1]));
            value.map(|(high, low)| *byte = (high << 4 | low) as u8).is_some()
        })
}
