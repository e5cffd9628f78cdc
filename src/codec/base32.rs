//! Crockford's base32, with zero bits added at the end and no padding characters.

pub const ALPHABET: &[u8; 32] = b"0123456789ABCDEFGHJKMNPQRSTVWXYZ";

const INVALID: u8 = u8::MAX;

const VALUES: [u8; 256] = {
    let mut values = [INVALID; 256];
    let mut character = 0;
    while character < 128_u8 {
        let meant = match character.to_ascii_uppercase() {
            b'I' | b'L' => b'1',
            b'O' => b'0',
            other => other,
        };
        let mut value = 0;
        while value < 32 {
            if ALPHABET[value] == meant {
                values[character as usize] = value as u8;
            }
            value += 1;
        }
        character += 1;
    }
    values
};

pub const fn text_len(bytes: usize) -> usize {
    (bytes * 8).div_ceil(5)
}

/// The values of the characters in `text`, `None` for one that has none. Case, hyphens and
/// surrounding space are ignored; I and L read as 1, and O as 0.
pub fn digits(text: &[u8]) -> impl Iterator<Item = Option<u8>> {
    let characters = text.trim_ascii().iter().filter(|&&character| character != b'-');
    characters.map(|&character| Some(VALUES[usize::from(character)]).filter(|&v| v != INVALID))
}

/// Fills `text`, which is `text_len(bytes.len())` long.
#[inline]
pub fn encode(bytes: &[u8], text: &mut [u8]) {
    let group = |five: [u8; 5]| -> [u8; 8] {
        let bits = five.iter().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
        std::array::from_fn(|i| ALPHABET[(bits >> (35 - 5 * i)) as usize & 31])
    };
    let (groups, rest) = bytes.as_chunks::<5>();
    let (whole, tail) = text.split_at_mut(8 * groups.len());
    for (eight, five) in whole.as_chunks_mut::<8>().0.iter_mut().zip(groups) {
        *eight = group(*five);
    }
    if !rest.is_empty() {
        let mut padded = [0; 5];
        padded[..rest.len()].copy_from_slice(rest);
        tail.copy_from_slice(&group(padded)[..tail.len()]);
    }
}

/// Fills `bytes`, and says whether `text` encodes exactly that many.
pub fn decode(text: &[u8], bytes: &mut [u8]) -> bool {
    let mut digits = digits(text);
    let (mut pending, mut bits) = (0_u32, 0);
    for byte in bytes {
        while bits < 8 {
            let Some(Some(digit)) = digits.next() else { return false };
            (pending, bits) = (pending << 5 | u32::from(digit), bits + 5);
        }
        bits -= 8;
        *byte = (pending >> bits) as u8;
        pending &= (1 << bits) - 1;
    }
    pending == 0 && digits.next().is_none()
}
