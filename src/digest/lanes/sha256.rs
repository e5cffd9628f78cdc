//! SHA-256's constants (FIPS 180-4), and its digests on any CPU.

use super::slots::Slots;

pub type Digest = [u8; 32];

/// The first 32 bits of the fractions of the first primes' square roots, and of their cube roots.
pub const INITIAL: [u32; 8] = roots(2);
#[cfg(target_arch = "x86_64")]
pub const CONSTANTS: [u32; 64] = roots(3);

const fn roots<const N: usize>(degree: u32) -> [u32; N] {
    let (mut fractions, mut found, mut number) = ([0; N], 0, 2_u128);
    while found < N {
        let mut divisor = 2;
        while number % divisor != 0 {
            divisor += 1;
        }
        if divisor == number {
            let (mut root, mut bit) = (0_u128, 1 << 36);
            while bit > 0 {
                if (root | bit).pow(degree) <= number << (32 * degree) {
                    root |= bit;
                }
                bit >>= 1;
            }
            fractions[found] = root as u32;
            found += 1;
        }
        number += 1;
    }
    fractions
}

/// Through the crate, one message at a time.
pub fn in_turn(slots: &Slots, digests: &mut [Digest]) {
    // No state is read until all are done, so that the CPU starts on the next message early.
    let mut states = [INITIAL; Slots::COUNT];
    for ((blocks, _), state) in slots.iter().zip(&mut states) {
        sha2::block_api::compress256(state, blocks);
    }
    for (state, digest) in states[..slots.count].iter().zip(digests) {
        digest.copy_from_slice(state.map(u32::to_be_bytes).as_flattened());
    }
}
