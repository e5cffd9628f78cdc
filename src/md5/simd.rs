//! The vector types, and the choice among them at run time. All of MD5's `unsafe` is here.

use super::{Messages, schedule};

/// A way to run MD5 that this CPU is known to have.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Tier(Kind);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Kind {
    Portable,
    #[cfg(target_arch = "x86_64")]
    Avx2,
    #[cfg(all(target_arch = "aarch64", target_endian = "little"))]
    Neon,
}

impl Tier {
    pub const PORTABLE: Self = Self(Kind::Portable);

    pub fn best() -> Self {
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx2") {
            return Self(Kind::Avx2);
        }
        #[cfg(all(target_arch = "aarch64", target_endian = "little"))]
        if std::arch::is_aarch64_feature_detected!("neon") {
            return Self(Kind::Neon);
        }
        Self::PORTABLE
    }

    pub fn name(self) -> String {
        format!("{:?}", self.0).to_lowercase()
    }

    pub(super) fn digest(self, messages: &Messages, digests: &mut [[u8; 16]]) {
        match self.0 {
            Kind::Portable => schedule::digest::<u32, 2>(messages, digests),
            // SAFETY: only `best` makes this tier, and only on a CPU with AVX2.
            #[cfg(target_arch = "x86_64")]
            Kind::Avx2 => unsafe { avx2::digest(messages, digests) },
            // SAFETY: only `best` makes this tier, and only on a CPU with NEON.
            #[cfg(all(target_arch = "aarch64", target_endian = "little"))]
            Kind::Neon => unsafe { neon::digest(messages, digests) },
        }
    }
}

/// Implements methods of `Vector` that are one intrinsic each.
#[cfg(any(target_arch = "x86_64", all(target_arch = "aarch64", target_endian = "little")))]
macro_rules! lane_wise {
    ($($method:ident = $intrinsic:ident),*) => {$(
        #[inline(always)]
        fn $method(self, other: Self) -> Self {
            // SAFETY: the type is private to a module that is entered only with its feature.
            Self(unsafe { $intrinsic(self.0, other.0) })
        }
    )*};
}

#[cfg(target_arch = "x86_64")]
mod avx2 {
    use std::arch::x86_64::*;

    use crate::md5::rounds::Vector;
    use crate::md5::{BLOCK, Messages, schedule};

    #[target_feature(enable = "avx2")]
    pub fn digest(messages: &Messages, digests: &mut [[u8; 16]]) {
        schedule::digest::<Avx2, 3>(messages, digests);
    }

    /// Used only under `digest`, so its methods run only on a CPU with AVX2.
    #[derive(Clone, Copy)]
    struct Avx2(__m256i);

    impl Vector for Avx2 {
        const LANES: usize = 8;

        lane_wise!(add = _mm256_add_epi32, and = _mm256_and_si256);
        lane_wise!(or = _mm256_or_si256, xor = _mm256_xor_si256);

        #[inline(always)]
        fn splat(word: u32) -> Self {
            // SAFETY: see the type.
            Self(unsafe { _mm256_set1_epi32(word as i32) })
        }

        #[inline(always)]
        fn load(words: &[u32]) -> Self {
            // SAFETY: see the type; the slice is as long as the load, which may be unaligned.
            Self(unsafe { _mm256_loadu_si256(words[..8].as_ptr().cast()) })
        }

        #[inline(always)]
        fn store(self, words: &mut [u32]) {
            // SAFETY: as for `load`.
            unsafe { _mm256_storeu_si256(words[..8].as_mut_ptr().cast(), self.0) }
        }

        #[inline(always)]
        fn transpose<'a>(block: impl Fn(usize) -> &'a [u8; BLOCK]) -> [Self; 16] {
            let mut words = [Self::splat(0); 16];
            for quarter in 0..4 {
                let at = |lane: usize| block(lane)[16 * quarter..][..16].as_ptr().cast();
                // SAFETY: see the type; each load reads the 16 bytes that `at` has sliced.
                unsafe {
                    // Lanes 0 to 3 fill the low halves and lanes 4 to 7 the high ones, so
                    // what is left is a 4 × 4 transposition within each half.
                    let r0 = _mm256_loadu2_m128i(at(4), at(0));
                    let r1 = _mm256_loadu2_m128i(at(5), at(1));
                    let r2 = _mm256_loadu2_m128i(at(6), at(2));
                    let r3 = _mm256_loadu2_m128i(at(7), at(3));
                    let low = (_mm256_unpacklo_epi32(r0, r1), _mm256_unpacklo_epi32(r2, r3));
                    let high = (_mm256_unpackhi_epi32(r0, r1), _mm256_unpackhi_epi32(r2, r3));
                    words[4 * quarter] = Self(_mm256_unpacklo_epi64(low.0, low.1));
                    words[4 * quarter + 1] = Self(_mm256_unpackhi_epi64(low.0, low.1));
                    words[4 * quarter + 2] = Self(_mm256_unpacklo_epi64(high.0, high.1));
                    words[4 * quarter + 3] = Self(_mm256_unpackhi_epi64(high.0, high.1));
                }
            }
            words
        }

        #[inline(always)]
        fn rotate<const LEFT: i32, const RIGHT: i32>(self) -> Self {
            // SAFETY: see the type.
            unsafe {
                Self(_mm256_slli_epi32::<LEFT>(self.0)).or(Self(_mm256_srli_epi32::<RIGHT>(self.0)))
            }
        }
    }
}

#[cfg(all(target_arch = "aarch64", target_endian = "little"))]
mod neon {
    use std::arch::aarch64::*;

    use crate::md5::rounds::Vector;
    use crate::md5::{BLOCK, Messages, schedule};

    #[target_feature(enable = "neon")]
    pub fn digest(messages: &Messages, digests: &mut [[u8; 16]]) {
        schedule::digest::<Neon, 4>(messages, digests);
    }

    /// Used only under `digest`, so its methods run only on a CPU with NEON.
    #[derive(Clone, Copy)]
    struct Neon(uint32x4_t);

    impl Vector for Neon {
        const LANES: usize = 4;

        lane_wise!(add = vaddq_u32, and = vandq_u32, or = vorrq_u32, xor = veorq_u32);

        #[inline(always)]
        fn splat(word: u32) -> Self {
            // SAFETY: see the type.
            Self(unsafe { vdupq_n_u32(word) })
        }

        #[inline(always)]
        fn load(words: &[u32]) -> Self {
            // SAFETY: see the type; the slice is as long as the load.
            Self(unsafe { vld1q_u32(words[..4].as_ptr()) })
        }

        #[inline(always)]
        fn store(self, words: &mut [u32]) {
            // SAFETY: as for `load`.
            unsafe { vst1q_u32(words[..4].as_mut_ptr(), self.0) }
        }

        #[inline(always)]
        fn transpose<'a>(block: impl Fn(usize) -> &'a [u8; BLOCK]) -> [Self; 16] {
            let mut words = [Self::splat(0); 16];
            for quarter in 0..4 {
                let at = |lane: usize| block(lane)[16 * quarter..][..16].as_ptr();
                // SAFETY: see the type; each load reads the 16 bytes that `at` has sliced.
                unsafe {
                    let r0 = vreinterpretq_u32_u8(vld1q_u8(at(0)));
                    let r1 = vreinterpretq_u32_u8(vld1q_u8(at(1)));
                    let r2 = vreinterpretq_u32_u8(vld1q_u8(at(2)));
                    let r3 = vreinterpretq_u32_u8(vld1q_u8(at(3)));
                    let low = (vzip1q_u32(r0, r2), vzip1q_u32(r1, r3));
                    let high = (vzip2q_u32(r0, r2), vzip2q_u32(r1, r3));
                    words[4 * quarter] = Self(vzip1q_u32(low.0, low.1));
                    words[4 * quarter + 1] = Self(vzip2q_u32(low.0, low.1));
                    words[4 * quarter + 2] = Self(vzip1q_u32(high.0, high.1));
                    words[4 * quarter + 3] = Self(vzip2q_u32(high.0, high.1));
                }
            }
            words
        }

        #[inline(always)]
        fn rotate<const LEFT: i32, const RIGHT: i32>(self) -> Self {
            // SAFETY: see the type.
            Self(unsafe { vsriq_n_u32::<RIGHT>(vshlq_n_u32::<LEFT>(self.0), self.0) })
        }
    }
}
