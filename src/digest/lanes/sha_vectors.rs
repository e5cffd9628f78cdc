//! SHA-256's compression function (FIPS 180-4), over a vector type.

use super::sha256::{CONSTANTS, Digest, INITIAL};
use super::vector::{Block, Vector};

#[inline(always)]
pub fn initial<V: Vector>() -> [V; 8] {
    let mut state = [V::splat(0); 8];
    for (vector, word) in state.iter_mut().zip(INITIAL) {
        *vector = V::splat(word);
    }
    state
}

#[inline(always)]
pub fn store<V: Vector>(state: [V; 8], digests: &mut [Digest]) {
    let mut halves = [[0; 16]; 16];
    for (half, &[a, b, c, d]) in state.as_chunks().0.iter().enumerate() {
        V::untranspose([swapped(a), swapped(b), swapped(c), swapped(d)], &mut halves);
        for (digest, bytes) in digests[..V::LANES].iter_mut().zip(halves) {
            digest.as_chunks_mut().0[half] = bytes;
        }
    }
}

#[inline(always)]
fn swapped<V: Vector>(word: V) -> V {
    let even = word.rotate::<8, 24>().and(V::splat(0x00ff_00ff));
    even.or(word.rotate::<24, 8>().and(V::splat(0xff00_ff00)))
}

/// Mixes one block into each lane.
#[inline(always)]
pub fn compress<'a, V: Vector>(before: [V; 8], block: impl Fn(usize) -> &'a Block) -> [V; 8] {
    macro_rules! right {
        ($word:expr, $bits:literal) => {
            $word.rotate::<{ 32 - $bits }, $bits>()
        };
    }
    macro_rules! spread {
        ($word:expr, $one:literal $two:literal $shift:literal) => {{
            let shifted = right!($word, $shift).and(V::splat(!0 >> $shift));
            right!($word, $one).xor(right!($word, $two)).xor(shifted)
        }};
    }
    let (mut words, mut state) = ([V::splat(0); 16], before);
    V::transpose_block(block, 4, &mut words);
    for word in &mut words {
        *word = swapped(*word);
    }
    for (round, constants) in CONSTANTS.as_chunks::<16>().0.iter().enumerate() {
        // Written out, so that each word has its own register.
        macro_rules! steps {
            ($($at:literal)*) => {
                if round > 0 {$(
                    let (far, near) = (words[($at + 1) % 16], words[($at + 14) % 16]);
                    let sum = words[$at].add(words[($at + 9) % 16]).add(spread!(far, 7 18 3));
                    words[$at] = sum.add(spread!(near, 17 19 10));
                )*}
                $(
                    let [a, b, c, d, e, f, g, h] = state;
                    let given = h.add(words[$at]).add(V::splat(constants[$at]));
                    let chosen = given.add(f.xor(g).and(e).xor(g));
                    let first = chosen.add(right!(e, 6).xor(right!(e, 11)).xor(right!(e, 25)));
                    let majority = a.and(b).or(a.or(b).and(c));
                    let second = majority.add(right!(a, 2).xor(right!(a, 13)).xor(right!(a, 22)));
                    state = [first.add(second), a, b, c, d.add(first), e, f, g];
                )*
            };
        }
        steps!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15);
    }
    for (word, before) in state.iter_mut().zip(before) {
        *word = word.add(before);
    }
    state
}
