//! The vector types. Each is private to a module that is entered only on a CPU that has it.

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
pub mod avx2 {
    use std::arch::x86_64::*;

    use crate::digest::lanes::schedule::{self, Work};
    use crate::digest::lanes::vector::Vector;

    #[target_feature(enable = "avx2")]
    pub fn md5(work: Work, digests: &mut [[u8; 16]]) {
        schedule::md5::<Avx2, 3>(work, digests);
    }

    /// Used only under `md5`, so its methods run only on a CPU with AVX2.
    #[derive(Clone, Copy)]
    struct Avx2(__m256i);

    /// Transposes 4 × 4 words in the low halves, which hold lanes 0 to 3, and in the high ones.
    #[inline(always)]
    fn turn([Avx2(r0), Avx2(r1), Avx2(r2), Avx2(r3)]: [Avx2; 4]) -> [Avx2; 4] {
        // SAFETY: see the type.
        unsafe {
            let low = (_mm256_unpacklo_epi32(r0, r1), _mm256_unpacklo_epi32(r2, r3));
            let high = (_mm256_unpackhi_epi32(r0, r1), _mm256_unpackhi_epi32(r2, r3));
            [
                Avx2(_mm256_unpacklo_epi64(low.0, low.1)),
                Avx2(_mm256_unpackhi_epi64(low.0, low.1)),
                Avx2(_mm256_unpacklo_epi64(high.0, high.1)),
                Avx2(_mm256_unpackhi_epi64(high.0, high.1)),
            ]
        }
    }

    impl Vector for Avx2 {
        const LANES: usize = 8;

        lane_wise!(add = _mm256_add_epi32, and = _mm256_and_si256);
        lane_wise!(or = _mm256_or_si256, xor = _mm256_xor_si256, shift = _mm256_sllv_epi32);

        #[inline(always)]
        fn splat(word: u32) -> Self {
            // SAFETY: see the type.
            Self(unsafe { _mm256_set1_epi32(word as i32) })
        }

        #[inline(always)]
        fn load(words: &[u32]) -> Self {
            // SAFETY: see the type; the load reads that slice.
            Self(unsafe { _mm256_loadu_si256(words[..8].as_ptr().cast()) })
        }

        #[inline(always)]
        fn sign(self) -> Self {
            // SAFETY: see the type.
            Self(unsafe { _mm256_srai_epi32::<31>(self.0) })
        }

        #[inline(always)]
        fn transpose<'a>(bytes: impl Fn(usize) -> &'a [u8; 16]) -> [Self; 4] {
            let at = |lane| bytes(lane).as_ptr().cast();
            // SAFETY: see the type; each load reads two arrays of 16 bytes.
            turn(unsafe {
                [
                    Self(_mm256_loadu2_m128i(at(4), at(0))),
                    Self(_mm256_loadu2_m128i(at(5), at(1))),
                    Self(_mm256_loadu2_m128i(at(6), at(2))),
                    Self(_mm256_loadu2_m128i(at(7), at(3))),
                ]
            })
        }

        #[inline(always)]
        fn untranspose(words: [Self; 4], bytes: &mut [[u8; 16]]) {
            let (rows, lanes) = (turn(words), bytes[..8].as_mut_ptr());
            // By index. A zip of three iterators is not unrolled, and makes a key a tenth slower.
            for (lane, row) in rows.iter().enumerate() {
                // SAFETY: see the type; the store writes two of those eight arrays of 16 bytes.
                unsafe {
                    _mm256_storeu2_m128i(lanes.add(lane + 4).cast(), lanes.add(lane).cast(), row.0)
                }
            }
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

#[cfg(target_arch = "x86_64")]
pub mod avx512 {
    use std::arch::x86_64::*;

    use crate::digest::lanes::schedule::{self, Work};
    use crate::digest::lanes::vector::{Block, Vector};
    use crate::digest::lanes::{Slots, sha_vectors, sha256};

    /// Long messages may be too few to fill more lanes.
    #[target_feature(enable = "avx512f")]
    pub fn md5(work: Work, digests: &mut [[u8; 16]]) {
        match work {
            Work::Slots(..) => schedule::md5::<Avx512, 6>(work, digests),
            Work::Messages(_) => schedule::md5::<Avx512, 2>(work, digests),
        }
    }

    #[target_feature(enable = "avx512f")]
    #[expect(clippy::redundant_closure, reason = "a closure gets this function's CPU features")]
    pub fn sha256(slots: &Slots, digests: &mut [sha256::Digest]) {
        schedule::in_slots(
            (slots, Avx512::LANES),
            sha_vectors::initial::<Avx512>(),
            #[inline(always)]
            |state, first, at| {
                sha_vectors::compress(
                    state,
                    slots.blocks_at(first, at, Avx512::LANES, slots.stride()),
                )
            },
            #[inline(always)]
            |state, digests| sha_vectors::store(state, digests),
            digests,
        );
    }

    /// Used only under those two, so its methods run only on a CPU with AVX-512.
    #[derive(Clone, Copy)]
    struct Avx512(__m512i);

    /// Transposes the 4 × 4 words in each quarter.
    #[inline(always)]
    fn turn([Avx512(r0), Avx512(r1), Avx512(r2), Avx512(r3)]: [Avx512; 4]) -> [Avx512; 4] {
        // SAFETY: see the type.
        unsafe {
            let low = (_mm512_unpacklo_epi32(r0, r1), _mm512_unpacklo_epi32(r2, r3));
            let high = (_mm512_unpackhi_epi32(r0, r1), _mm512_unpackhi_epi32(r2, r3));
            [
                Avx512(_mm512_unpacklo_epi64(low.0, low.1)),
                Avx512(_mm512_unpackhi_epi64(low.0, low.1)),
                Avx512(_mm512_unpacklo_epi64(high.0, high.1)),
                Avx512(_mm512_unpackhi_epi64(high.0, high.1)),
            ]
        }
    }

    /// Transposes the 4 × 4 quarters.
    #[inline(always)]
    fn turn_quarters([Avx512(r0), Avx512(r1), Avx512(r2), Avx512(r3)]: [Avx512; 4]) -> [Avx512; 4] {
        // SAFETY: see the type.
        unsafe {
            let low = (_mm512_shuffle_i32x4::<0x44>(r0, r1), _mm512_shuffle_i32x4::<0x44>(r2, r3));
            let high = (_mm512_shuffle_i32x4::<0xee>(r0, r1), _mm512_shuffle_i32x4::<0xee>(r2, r3));
            [
                Avx512(_mm512_shuffle_i32x4::<0x88>(low.0, low.1)),
                Avx512(_mm512_shuffle_i32x4::<0xdd>(low.0, low.1)),
                Avx512(_mm512_shuffle_i32x4::<0x88>(high.0, high.1)),
                Avx512(_mm512_shuffle_i32x4::<0xdd>(high.0, high.1)),
            ]
        }
    }

    /// Four blocks in a row, as a vector each.
    #[inline(always)]
    fn four<'a>(block: impl Fn(usize) -> &'a Block) -> [Avx512; 4] {
        let mut rows = [Avx512::splat(0); 4];
        for (at, row) in rows.iter_mut().enumerate() {
            // SAFETY: see the type; the load reads an array of 64 bytes.
            *row = Avx512(unsafe { _mm512_loadu_si512(block(at).as_ptr().cast()) });
        }
        rows
    }

    impl Vector for Avx512 {
        const LANES: usize = 16;

        lane_wise!(add = _mm512_add_epi32, and = _mm512_and_si512);
        lane_wise!(or = _mm512_or_si512, xor = _mm512_xor_si512, shift = _mm512_sllv_epi32);

        #[inline(always)]
        fn splat(word: u32) -> Self {
            // SAFETY: see the type.
            Self(unsafe { _mm512_set1_epi32(word as i32) })
        }

        #[inline(always)]
        fn load(words: &[u32]) -> Self {
            // SAFETY: see the type; the load reads that slice.
            Self(unsafe { _mm512_loadu_si512(words[..16].as_ptr().cast()) })
        }

        #[inline(always)]
        fn sign(self) -> Self {
            // SAFETY: see the type.
            Self(unsafe { _mm512_srai_epi32::<31>(self.0) })
        }

        #[inline(always)]
        fn transpose<'a>(bytes: impl Fn(usize) -> &'a [u8; 16]) -> [Self; 4] {
            let all: [[u8; 16]; 16] = std::array::from_fn(|lane| *bytes(lane));
            turn(turn_quarters(four(|at| &all.as_flattened().as_chunks().0[at])))
        }

        #[inline(always)]
        fn transpose_block<'a>(
            block: impl Fn(usize) -> &'a Block,
            quarters: usize,
            words: &mut [Self; 16],
        ) {
            let mut turned = [[Self::splat(0); 4]; 4];
            for (set, turned) in turned.iter_mut().enumerate() {
                *turned = turn(four(|at| block(4 * set + at)));
            }
            let [a, b, c, d] = turned;
            for word in 0..4 {
                let vectors = turn_quarters([a[word], b[word], c[word], d[word]]);
                for (quarter, vector) in vectors.into_iter().enumerate() {
                    words[4 * quarter + word] = vector;
                }
            }
            for (quarter, words) in words.as_chunks_mut().0.iter_mut().enumerate() {
                if quarter >= quarters {
                    *words = [Self::splat(0); 4];
                }
            }
        }

        #[inline(always)]
        fn untranspose(words: [Self; 4], bytes: &mut [[u8; 16]]) {
            let rows = bytes[..16].as_chunks_mut::<4>().0;
            for (vector, row) in turn_quarters(turn(words)).into_iter().zip(rows) {
                // SAFETY: see the type; the store writes an array of 64 bytes.
                unsafe { _mm512_storeu_si512(row.as_mut_ptr().cast(), vector.0) }
            }
        }

        /// Each constant is the function's truth table.
        #[inline(always)]
        fn mix<const ROUND: usize>(Self(b): Self, Self(c): Self, Self(d): Self) -> Self {
            // SAFETY: see the type.
            Self(unsafe {
                match ROUND {
                    0 => _mm512_ternarylogic_epi32::<0xb8>(d, b, c),
                    1 => _mm512_ternarylogic_epi32::<0xca>(d, b, c),
                    2 => _mm512_ternarylogic_epi32::<0x96>(d, b, c),
                    _ => _mm512_ternarylogic_epi32::<0x65>(d, b, c),
                }
            })
        }

        #[inline(always)]
        fn rotate<const LEFT: i32, const RIGHT: i32>(self) -> Self {
            // SAFETY: see the type.
            Self(unsafe { _mm512_rol_epi32::<LEFT>(self.0) })
        }
    }
}

#[cfg(all(target_arch = "aarch64", target_endian = "little"))]
pub mod neon {
    use std::arch::aarch64::*;

    use crate::digest::lanes::schedule::{self, Work};
    use crate::digest::lanes::vector::Vector;

    #[target_feature(enable = "neon")]
    pub fn md5(work: Work, digests: &mut [[u8; 16]]) {
        schedule::md5::<Neon, 4>(work, digests);
    }

    /// Used only under `md5`, so its methods run only on a CPU with NEON.
    #[derive(Clone, Copy)]
    struct Neon(uint32x4_t);

    /// Transposes 4 × 4 words.
    #[inline(always)]
    fn turn([Neon(r0), Neon(r1), Neon(r2), Neon(r3)]: [Neon; 4]) -> [Neon; 4] {
        // SAFETY: see the type.
        unsafe {
            let low = (vzip1q_u32(r0, r2), vzip1q_u32(r1, r3));
            let high = (vzip2q_u32(r0, r2), vzip2q_u32(r1, r3));
            [
                Neon(vzip1q_u32(low.0, low.1)),
                Neon(vzip2q_u32(low.0, low.1)),
                Neon(vzip1q_u32(high.0, high.1)),
                Neon(vzip2q_u32(high.0, high.1)),
            ]
        }
    }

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
            // SAFETY: see the type; the load reads that slice.
            Self(unsafe { vld1q_u32(words[..4].as_ptr()) })
        }

        /// NEON reads only the low byte of a count, as a signed number.
        #[inline(always)]
        fn shift(self, bits: Self) -> Self {
            // SAFETY: see the type.
            Self(unsafe {
                vshlq_u32(self.0, vreinterpretq_s32_u32(vminq_u32(bits.0, vdupq_n_u32(32))))
            })
        }

        #[inline(always)]
        fn sign(self) -> Self {
            // SAFETY: see the type.
            Self(unsafe { vcltzq_s32(vreinterpretq_s32_u32(self.0)) })
        }

        #[inline(always)]
        fn transpose<'a>(bytes: impl Fn(usize) -> &'a [u8; 16]) -> [Self; 4] {
            // SAFETY: see the type; the load reads an array of 16 bytes.
            let row = |lane| Self(unsafe { vreinterpretq_u32_u8(vld1q_u8(bytes(lane).as_ptr())) });
            turn([row(0), row(1), row(2), row(3)])
        }

        #[inline(always)]
        fn untranspose(words: [Self; 4], bytes: &mut [[u8; 16]]) {
            for (row, bytes) in turn(words).into_iter().zip(&mut bytes[..4]) {
                // SAFETY: see the type; the store writes an array of 16 bytes.
                unsafe { vst1q_u8(bytes.as_mut_ptr(), vreinterpretq_u8_u32(row.0)) }
            }
        }

        #[inline(always)]
        fn rotate<const LEFT: i32, const RIGHT: i32>(self) -> Self {
            // SAFETY: see the type.
            Self(unsafe { vsriq_n_u32::<RIGHT>(vshlq_n_u32::<LEFT>(self.0), self.0) })
        }
    }
}
