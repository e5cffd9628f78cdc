//! DuckDB's short strings laid end to end, which is the layout that the kernels read quickest.

use std::hint::select_unpredictable;
use std::sync::atomic::{Ordering, compiler_fence};

use arrow_buffer::{Buffer, OffsetBuffer};

use crate::vector::INLINE;

/// A string of more bytes is read where it lies. A constant stands for every row, however long.
pub const LONGEST_COPIED: usize = 256;

/// The kernels are quickest where they may read on this far past a string's end.
pub const SPARE: usize = 64;

/// A string's length and first four bytes, and then either its next eight or its address.
pub type Slot = [u64; 2];

/// The strings' offsets and bytes, unless one of them is too long to copy.
///
/// # Safety
/// Each slot holds a live string.
pub unsafe fn end_to_end(slots: &[Slot]) -> Option<(OffsetBuffer<i32>, Buffer)> {
    const USUAL: usize = 2 * INLINE;
    const TWO_WORDS: usize = 16;
    i32::try_from(slots.len() * LONGEST_COPIED).ok()?;
    // There is always room for the rows that are left, if they are usual.
    let mut bytes = Vec::<u8>::with_capacity(USUAL * slots.len() + SPARE);
    let (mut ends, mut end, mut done) = (Vec::with_capacity(slots.len() + 1), 0, 0);
    ends.push(0);
    let (mut to, row_ends) = (bytes.as_mut_ptr(), &mut ends.spare_capacity_mut()[..slots.len()]);
    // Most columns have only short strings, and for those two moves are enough.
    for (pair, pair_ends) in slots.as_chunks::<2>().0.iter().zip(row_ends.as_chunks_mut::<2>().0) {
        if (pair[0][0] as u32).max(pair[1][0] as u32) as usize > TWO_WORDS {
            break;
        }
        // Both are read first, as some CPUs hold a read behind every write.
        let strings = pair.each_ref().map(|slot| {
            let (from, len) = string(slot);
            let places = [0, len.max(INLINE) - 8];
            // SAFETY: as below, and two words cover a string of up to `TWO_WORDS` bytes.
            (len, places, unsafe { parts::<8, 2>(from, places) })
        });
        compiler_fence(Ordering::SeqCst);
        for ((len, places, words), row_end) in strings.into_iter().zip(pair_ends) {
            // SAFETY: as below.
            unsafe { put(words, to.add(end), places) };
            end += len;
            row_end.write(end as i32);
        }
        done += 2;
    }
    for (row, (slot, row_end)) in slots.iter().zip(row_ends).enumerate().skip(done) {
        let (from, len) = string(slot);
        // SAFETY: a slot has `INLINE` bytes of its own, and a longer string has its bytes at its
        // address. There is room for them, and all before `end` is written.
        unsafe {
            if len <= USUAL {
                in_three::<8>(from, to.add(end), len.max(INLINE));
            } else if len <= LONGEST_COPIED {
                bytes.set_len(end);
                bytes.reserve(len + USUAL * (slots.len() - row) + SPARE);
                to = bytes.as_mut_ptr();
                match len {
                    ..=48 => in_three::<16>(from, to.add(end), len),
                    _ => to.add(end).copy_from_nonoverlapping(from, len),
                }
            } else {
                return None;
            }
        }
        end += len;
        row_end.write(end as i32);
    }
    // SAFETY: as above, and each row has its offset. Those rise from zero.
    let ends = unsafe {
        ends.set_len(slots.len() + 1);
        bytes.set_len(end);
        OffsetBuffer::new_unchecked(ends.into())
    };
    bytes.extend_from_slice(&[0; SPARE]);
    Some((ends, bytes.into()))
}

/// Where a slot's string starts, and its length.
#[inline(always)]
fn string(slot: &Slot) -> (*const u8, usize) {
    let (own, len) = (slot.as_ptr().cast::<u8>().wrapping_add(4), slot[0] as u32 as usize);
    // Lengths fall either side of the limit at random, so this selects and does not branch.
    let elsewhere = std::ptr::with_exposed_provenance(slot[1] as usize);
    (select_unpredictable(len <= INLINE, own, elsewhere), len)
}

/// Copies in three moves, which may overlap. A call of `memcpy` would take longer than that.
///
/// # Safety
/// Both places have `len` bytes, which are from `N` to `3 * N`.
#[inline(always)]
unsafe fn in_three<const N: usize>(from: *const u8, to: *mut u8, len: usize) {
    let places = [0, (len - N) / 2, len - N];
    // SAFETY: as the caller promises.
    unsafe { put(parts::<N, 3>(from, places), to, places) }
}

/// # Safety
/// There are `N` bytes at each of the places.
#[inline(always)]
unsafe fn parts<const N: usize, const MOVES: usize>(
    from: *const u8,
    places: [usize; MOVES],
) -> [[u8; N]; MOVES] {
    // SAFETY: as the caller promises.
    places.map(|at| unsafe { from.add(at).cast::<[u8; N]>().read() })
}

/// # Safety
/// There is room for `N` bytes at each of the places.
#[inline(always)]
unsafe fn put<const N: usize, const MOVES: usize>(
    parts: [[u8; N]; MOVES],
    to: *mut u8,
    places: [usize; MOVES],
) {
    for (at, part) in places.into_iter().zip(parts) {
        // SAFETY: as the caller promises.
        unsafe { to.add(at).cast::<[u8; N]>().write(part) }
    }
}
