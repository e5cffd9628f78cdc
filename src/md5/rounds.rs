//! MD5's compression function (RFC 1321), written once over a vector type.

use super::BLOCK;

/// A multiple of the lanes that any tier runs at once.
pub const MAX_LANES: usize = 48;

pub const INITIAL: [u32; 4] = [0x6745_2301, 0xefcd_ab89, 0x98ba_dcfe, 0x1032_5476];

/// The four words of every lane's state, a word to a row.
pub type States = [[u32; MAX_LANES]; 4];

/// `LANES` 32-bit words that are computed on together.
pub trait Vector: Copy {
    const LANES: usize;

    fn splat(word: u32) -> Self;
    /// From the first `LANES` words.
    fn load(words: &[u32]) -> Self;
    fn store(self, words: &mut [u32]);
    /// The 16 words of a block in each lane: `block(lane)`, transposed.
    fn transpose<'a>(block: impl Fn(usize) -> &'a [u8; BLOCK]) -> [Self; 16];

    fn add(self, other: Self) -> Self;
    fn and(self, other: Self) -> Self;
    fn or(self, other: Self) -> Self;
    fn xor(self, other: Self) -> Self;
    /// Rotates left by `LEFT` bits. `RIGHT` is `32 - LEFT`.
    fn rotate<const LEFT: i32, const RIGHT: i32>(self) -> Self;
}

impl Vector for u32 {
    const LANES: usize = 1;

    #[inline(always)]
    fn splat(word: u32) -> Self {
        word
    }
    #[inline(always)]
    fn load(words: &[u32]) -> Self {
        words[0]
    }
    #[inline(always)]
    fn store(self, words: &mut [u32]) {
        words[0] = self;
    }
    #[inline(always)]
    fn transpose<'a>(block: impl Fn(usize) -> &'a [u8; BLOCK]) -> [Self; 16] {
        let words = block(0).as_chunks::<4>().0;
        std::array::from_fn(|i| u32::from_le_bytes(words[i]))
    }
    #[inline(always)]
    fn add(self, other: Self) -> Self {
        self.wrapping_add(other)
    }
    #[inline(always)]
    fn and(self, other: Self) -> Self {
        self & other
    }
    #[inline(always)]
    fn or(self, other: Self) -> Self {
        self | other
    }
    #[inline(always)]
    fn xor(self, other: Self) -> Self {
        self ^ other
    }
    #[inline(always)]
    fn rotate<const LEFT: i32, const RIGHT: i32>(self) -> Self {
        self.rotate_left(LEFT as u32)
    }
}

/// The whole part of 2^32 × |sin(step + 1)|.
#[rustfmt::skip]
const SINES: [u32; 64] = [
    0xd76aa478, 0xe8c7b756, 0x242070db, 0xc1bdceee, 0xf57c0faf, 0x4787c62a, 0xa8304613, 0xfd469501,
    0x698098d8, 0x8b44f7af, 0xffff5bb1, 0x895cd7be, 0x6b901122, 0xfd987193, 0xa679438e, 0x49b40821,
    0xf61e2562, 0xc040b340, 0x265e5a51, 0xe9b6c7aa, 0xd62f105d, 0x02441453, 0xd8a1e681, 0xe7d3fbc8,
    0x21e1cde6, 0xc33707d6, 0xf4d50d87, 0x455a14ed, 0xa9e3e905, 0xfcefa3f8, 0x676f02d9, 0x8d2a4c8a,
    0xfffa3942, 0x8771f681, 0x6d9d6122, 0xfde5380c, 0xa4beea44, 0x4bdecfa9, 0xf6bb4b60, 0xbebfbc70,
    0x289b7ec6, 0xeaa127fa, 0xd4ef3085, 0x04881d05, 0xd9d4d039, 0xe6db99e5, 0x1fa27cf8, 0xc4ac5665,
    0xf4292244, 0x432aff97, 0xab9423a7, 0xfc93a039, 0x655b59c3, 0x8f0ccc92, 0xffeff47d, 0x85845dd1,
    0x6fa87e4f, 0xfe2ce6e0, 0xa3014314, 0x4e0811a1, 0xf7537e82, 0xbd3af235, 0x2ad7d2bb, 0xeb86d391,
];

/// Mixes one block into the first `GROUPS × V::LANES` lanes.
///
/// Each step waits for the one before, so several groups of vectors take turns to keep
/// the CPU's units busy. Everything is inlined, so that it is compiled with the features
/// of the tier that calls it.
#[inline(always)]
pub fn compress<'a, V: Vector, const GROUPS: usize>(
    states: &mut States,
    block: impl Fn(usize) -> &'a [u8; BLOCK],
) {
    let mut words = [[V::splat(0); 16]; GROUPS];
    let mut state = [[V::splat(0); 4]; GROUPS];
    for group in 0..GROUPS {
        let first = group * V::LANES;
        words[group] = V::transpose(|lane| block(first + lane));
        for word in 0..4 {
            state[group][word] = V::load(&states[word][first..]);
        }
    }

    macro_rules! steps {
        ($($first:literal)*: $rotations:tt) => { $(steps!(@four $first $rotations);)* };
        (@four $first:literal [$r0:literal $r1:literal $r2:literal $r3:literal]) => {
            step::<V, GROUPS, $r0, { 32 - $r0 }>($first, &mut state, &words);
            step::<V, GROUPS, $r1, { 32 - $r1 }>($first + 1, &mut state, &words);
            step::<V, GROUPS, $r2, { 32 - $r2 }>($first + 2, &mut state, &words);
            step::<V, GROUPS, $r3, { 32 - $r3 }>($first + 3, &mut state, &words);
        };
    }
    steps!(0 4 8 12: [7 12 17 22]);
    steps!(16 20 24 28: [5 9 14 20]);
    steps!(32 36 40 44: [4 11 16 23]);
    steps!(48 52 56 60: [6 10 15 21]);

    for (group, mixed) in state.iter().enumerate() {
        for word in 0..4 {
            let lanes = &mut states[word][group * V::LANES..];
            V::load(lanes).add(mixed[word]).store(lanes);
        }
    }
}

#[inline(always)]
fn step<V: Vector, const GROUPS: usize, const LEFT: i32, const RIGHT: i32>(
    step: usize,
    state: &mut [[V; 4]; GROUPS],
    words: &[[V; 16]; GROUPS],
) {
    for group in 0..GROUPS {
        let [a, b, c, d] = state[group];
        let (mixed, word) = match step / 16 {
            0 => (c.xor(d).and(b).xor(d), step),
            1 => (b.xor(c).and(d).xor(c), 5 * step + 1),
            2 => (c.xor(d).xor(b), 3 * step + 5),
            _ => (d.xor(V::splat(!0)).or(b).xor(c), 7 * step),
        };
        let sum = a.add(words[group][word % 16]).add(V::splat(SINES[step])).add(mixed);
        state[group] = [d, b.add(sum.rotate::<LEFT, RIGHT>()), b, c];
    }
}
