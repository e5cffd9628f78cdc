//! Standard base64 of many values of one length, in one pass.
//!
//! Each value is zero-filled to a multiple of three bytes. The values then encode as one
//! long string, at SIMD speed, and differ from their own encodings only in having `A`
//! where those end in `=`.

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurposeConfig};

const CONFIG: GeneralPurposeConfig =
    GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent);

#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
type Standard = base64::engine::Simd;
#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
type Standard = base64::engine::GeneralPurpose;

pub struct Base64 {
    engine: Standard,
    len: usize,
}

impl Base64 {
    /// For values of `len` bytes.
    pub fn new(len: usize) -> Self {
        #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
        let engine = Standard::standard(CONFIG);
        #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
        let engine = Standard::new(&base64::alphabet::STANDARD, CONFIG);
        Self { engine, len }
    }

    /// The bytes from one value to the next.
    pub fn stride(&self) -> usize {
        self.len.next_multiple_of(3)
    }

    pub fn text_len(&self) -> usize {
        self.stride() / 3 * 4
    }

    /// Encodes zero-filled `values`, a stride apart, into texts that fill `texts`.
    pub fn encode(&self, values: &[u8], texts: &mut [u8]) {
        self.engine.encode_slice(values, texts).expect("the caller sized both buffers");
        let width = self.text_len();
        for from_end in 1..=self.stride() - self.len {
            texts.chunks_exact_mut(width).for_each(|text| text[width - from_end] = b'=');
        }
    }

    /// The text of the value whose bytes are all zero.
    pub fn zero(&self) -> Vec<u8> {
        self.engine.encode(vec![0; self.len]).into_bytes()
    }

    /// The reverse of `encode`, if every one of the texts is as `encode` writes it. It
    /// overwrites their padding.
    pub fn decode(&self, texts: &mut [u8], values: &mut [u8]) -> bool {
        // With the usual length a constant, the strided loops are unrolled.
        match self.len {
            20 => self.decode_by(20, texts, values),
            len => self.decode_by(len, texts, values),
        }
    }

    #[inline(always)]
    fn decode_by(&self, len: usize, texts: &mut [u8], values: &mut [u8]) -> bool {
        let (width, stride) = (len.div_ceil(3) * 4, len.next_multiple_of(3));
        let mut stray_bits = 0;
        for from_end in 1..=stride - len {
            for text in texts.chunks_exact_mut(width) {
                stray_bits |= std::mem::replace(&mut text[width - from_end], b'A') ^ b'=';
            }
        }
        let decoded = self.engine.decode_slice(&texts, values) == Ok(values.len());
        for filler in len..stride {
            values.chunks_exact(stride).for_each(|value| stray_bits |= value[filler]);
        }
        decoded && stray_bits == 0
    }

    /// Decodes one text into the start of `bytes`, and gives its length there. Surrounding
    /// space and missing padding are forgiven.
    pub fn decode_one(&self, text: &[u8], bytes: &mut [u8]) -> Option<usize> {
        self.engine.decode_slice(text.trim_ascii(), bytes).ok()
    }
}

/// Encodes 20-byte values that differ only in their last two bytes, with which `last_words` end.
/// `first` is the text of one of them.
pub fn repeat_with_tails(first: [u8; 28], last_words: &[i64], texts: &mut Vec<u8>) {
    texts.extend(last_words.iter().flat_map(|&word| {
        let (mut text, tail) = (first, usize::from(word as u16));
        let digits = u32::from(FIRST_TWO[tail >> 4]) | u32::from(LAST_TWO[tail & 15]) << 16;
        text[24..].copy_from_slice(&digits.to_le_bytes());
        text
    }));
}

const DIGITS: &[u8; 64] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

/// The characters for a tail's first 12 bits.
static FIRST_TWO: [u16; 4096] = {
    let (mut pairs, mut bits) = ([0; _], 0);
    while bits < pairs.len() {
        pairs[bits] = u16::from_le_bytes([DIGITS[bits >> 6], DIGITS[bits & 63]]);
        bits += 1;
    }
    pairs
};

/// The character for its last 4 bits, and the padding.
static LAST_TWO: [u16; 16] = {
    let (mut pairs, mut bits) = ([0; _], 0);
    while bits < pairs.len() {
        pairs[bits] = u16::from_le_bytes([DIGITS[bits << 2], b'=']);
        bits += 1;
    }
    pairs
};
