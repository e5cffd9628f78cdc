//! UUIDs as text: lower-case hex in groups of 8, 4, 4, 4 and 12.

use super::hex;

pub const TEXT_LEN: usize = 36;

/// Writes the text of each UUID, in the fastest way that this CPU has.
pub fn encode(uuids: &[[u8; 16]], texts: &mut [[u8; TEXT_LEN]]) {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("ssse3") {
        // SAFETY: the CPU has SSSE3.
        return unsafe { ssse3::encode(uuids, texts) };
    }
    encode_portably(uuids, texts);
}

pub fn encode_portably(uuids: &[[u8; 16]], texts: &mut [[u8; TEXT_LEN]]) {
    for (uuid, text) in uuids.iter().zip(texts) {
        let mut digits = [0; 32];
        hex::encode(uuid, &mut digits);
        *text = [b'-'; TEXT_LEN];
        for (hyphens, group) in [0..8, 8..12, 12..16, 16..20, 20..32].into_iter().enumerate() {
            text[group.start + hyphens..group.end + hyphens].copy_from_slice(&digits[group]);
        }
    }
}

#[cfg(target_arch = "x86_64")]
mod ssse3 {
    use std::arch::x86_64::*;
    use std::mem::transmute;

    use super::TEXT_LEN;

    /// In a shuffle, leaves a zero for a hyphen to replace.
    const H: u8 = 0x80;

    #[target_feature(enable = "ssse3")]
    pub fn encode(uuids: &[[u8; 16]], texts: &mut [[u8; TEXT_LEN]]) {
        let digit_of = |nibbles| {
            let nibbles = _mm_and_si128(nibbles, _mm_set1_epi8(0xf));
            _mm_shuffle_epi8(vector(*b"0123456789abcdef"), nibbles)
        };
        // Every digit is greater than a hyphen.
        let hyphenated = |digits, order| {
            bytes(_mm_max_epu8(_mm_shuffle_epi8(digits, vector(order)), vector([b'-'; 16])))
        };
        for (&uuid, text) in uuids.iter().zip(texts) {
            let (high, low) = (digit_of(_mm_srli_epi16::<4>(vector(uuid))), digit_of(vector(uuid)));
            let (first, last) = (_mm_unpacklo_epi8(high, low), _mm_unpackhi_epi8(high, low));
            let middle = _mm_alignr_epi8::<8>(last, first);
            let start = hyphenated(first, [0, 1, 2, 3, 4, 5, 6, 7, H, 8, 9, 10, 11, H, 12, 13]);
            let join = hyphenated(middle, [6, 7, H, 8, H, H, H, H, H, H, H, H, H, H, H, H]);
            let end = hyphenated(last, [1, 2, 3, H, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15]);
            text[..16].copy_from_slice(&start);
            text[16..20].copy_from_slice(&join[..4]);
            text[20..].copy_from_slice(&end);
        }
    }

    fn vector(bytes: [u8; 16]) -> __m128i {
        // SAFETY: both types are 16 bytes, and any bits are valid in either.
        unsafe { transmute(bytes) }
    }

    fn bytes(vector: __m128i) -> [u8; 16] {
        // SAFETY: as in `vector`.
        unsafe { transmute(vector) }
    }
}
