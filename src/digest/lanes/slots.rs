//! Messages in slots of one size.
//!
//! As a slot's place is known before its message is, the messages can be written a column at a
//! time, and no row waits for the one before.

use std::sync::atomic::{Ordering, compiler_fence};

use super::md5::{MAX_LANES, Scratch};
use super::messages::blocks_for;
use super::vector::{BLOCK, Block};
use crate::os::cpu;

/// An item always has this many bytes, and may scribble on those that it does not append.
const ROOM: usize = 2 * BLOCK;

/// As many of them as follow the place of either of its parts.
const PART: usize = ROOM * 5 / 8;

/// Longer messages gain nothing here.
const MOST_BLOCKS: usize = 16;

/// What it costs to write a message again elsewhere, in the time that a lane takes for a block.
const DETOUR: usize = 6;

/// Any longer message counts as this long, so that a length fits 32 bits.
const HUGE: u32 = 1 << 24;

pub struct Slots {
    /// The slots start at the first line of the cache in here.
    buffer: Vec<u8>,
    /// How many blocks a message may have.
    size: usize,
    lens: [u32; Self::COUNT],
    /// Each ended message's length in bits, or 0 if it does not fit.
    pub(super) bits: [u32; Self::COUNT],
    /// The least and the most bits of those that fit.
    pub(super) extremes: [u32; 2],
    /// Each ended message's blocks, or 0 if it does not fit.
    pub(super) blocks: [u8; Self::COUNT],
    pub(super) count: usize,
    pub(super) is_padded: bool,
    pub(super) scratch: Option<Box<Scratch>>,
}

impl Default for Slots {
    fn default() -> Self {
        Self::of_size(1)
    }
}

impl Slots {
    /// Few enough to stay in the cache.
    pub const COUNT: usize = MAX_LANES;

    fn of_size(size: usize) -> Self {
        let mut slots = Self {
            buffer: Vec::new(),
            size,
            lens: [0; _],
            bits: [0; _],
            extremes: [0; 2],
            blocks: [0; _],
            count: 0,
            is_padded: false,
            scratch: None,
        };
        slots.buffer = vec![0; (Self::COUNT * slots.stride() + 1) * BLOCK];
        slots
    }

    /// In blocks. An odd number spreads the slots over the whole cache.
    pub(super) fn stride(&self) -> usize {
        (self.size + ROOM / BLOCK) | 1
    }

    fn start(&self) -> usize {
        self.buffer.as_ptr().addr().wrapping_neg() % BLOCK
    }

    fn all_blocks(&self) -> &[Block] {
        self.buffer[self.start()..].as_chunks().0
    }

    /// Block `at` of each of the `lanes` slots from `first` on. `stride` is `self.stride()`,
    /// which the caller may know as a constant.
    #[inline(always)]
    pub(super) fn blocks_at<'a>(
        &'a self,
        first: usize,
        at: usize,
        lanes: usize,
        stride: usize,
    ) -> impl Fn(usize) -> &'a Block {
        let blocks = &self.all_blocks()[first * stride + at..][..=(lanes - 1) * stride];
        move |lane| {
            assert!(lane < lanes);
            // SAFETY: the slice reaches the last lane's block.
            unsafe { blocks.get_unchecked(lane * stride) }
        }
    }

    /// Starts `count` empty messages.
    pub fn open(&mut self, count: usize) {
        (self.count, self.lens) = (count, [0; _]);
    }

    /// Adds an item to each message, in two parts. `measure` gives where in an item its second part
    /// starts, which is at most `ROOM - PART`, and the item's size. `write` gets the part's number,
    /// and room at its place.
    ///
    /// Some CPUs hold a read until the places of all earlier writes are known. So the places are
    /// found first, in vectors, and several are read at once.
    #[inline(always)]
    pub fn append<T: Copy>(
        &mut self,
        mut items: impl Iterator<Item = T> + Clone,
        measure: impl Fn(T) -> [u32; 2],
        write: impl Fn(T, usize, &mut [u8; PART]),
    ) {
        let (start, stride) = (self.start(), self.stride() * BLOCK);
        let last = stride.checked_sub(ROOM).expect("a slot has that room") as u32;
        let (mut places, mut slot) = ([0; Self::COUNT], 0);
        let each = places.iter_mut().zip(&mut self.lens[..self.count]);
        for ((places, len), item) in each.zip(items.clone()) {
            let ([second, size], first) = (measure(item), (*len).min(last));
            debug_assert!(second as usize <= ROOM - PART);
            *places = first | (first + second.min((ROOM - PART) as u32)) << 16;
            *len += size;
        }
        let slots = self.buffer[start..][..Self::COUNT * stride].as_mut_ptr();
        for &four in places[..self.count.next_multiple_of(4)].as_chunks::<4>().0 {
            compiler_fence(Ordering::SeqCst);
            for places in four {
                let Some(item) = items.next() else { return };
                for (part, place) in [places & 0xffff, places >> 16].into_iter().enumerate() {
                    // SAFETY: the buffer has this slot, with `PART` bytes after each place.
                    write(item, part, unsafe { &mut *slots.add(slot + place as usize).cast() });
                }
                slot += stride;
            }
        }
    }

    /// Adds to one message. `write` says how much, even if that did not fit.
    pub fn append_to(&mut self, slot: usize, write: impl FnOnce(&mut [u8]) -> usize) {
        let (start, stride, len) = (self.start(), self.stride() * BLOCK, self.lens[slot] as usize);
        let bytes = &mut self.buffer[start + slot * stride..][..stride];
        self.lens[slot] = (len + write(&mut bytes[len.min(stride)..])).min(HUGE as usize) as u32;
    }

    /// The length of the longest message that fits.
    fn longest(&self) -> u32 {
        (self.size * BLOCK - 9) as u32
    }

    /// Takes larger slots if these messages are quicker so, and then they must be written again.
    pub fn grow(&mut self) -> bool {
        let (lens, longest) = (&self.lens[..self.count], self.longest());
        if cpu::widest(|| lens.iter().map(|&len| u32::from(len > longest)).sum::<u32>()) as usize
            * 16
            <= self.count
        {
            return false;
        }
        let cost = |size: usize| {
            let left_out =
                lens.iter().map(|&len| blocks_for(len as usize)).filter(|&blocks| blocks > size);
            size * self.count + left_out.map(|blocks| blocks + DETOUR).sum::<usize>()
        };
        let best = (self.size..=MOST_BLOCKS).min_by_key(|&size| cost(size));
        best.filter(|&size| size > self.size).map(|size| *self = Self::of_size(size)).is_some()
    }

    /// Ends the messages, and leaves them unpadded.
    pub fn end(&mut self) {
        self.is_padded = false;
        // One reference, so that the compiler knows the arrays to lie apart.
        let slots = self;
        cpu::widest(
            #[inline(always)]
            move || {
                let (longest, count) = (slots.longest(), slots.count as u32);
                let (mut least, mut most) = (u32::MAX, 0);
                for slot in 0..Self::COUNT {
                    let (len, fits) = (slots.lens[slot], slots.lens[slot] <= longest);
                    let bits = if fits { 8 * len } else { 0 };
                    let blocks = if fits { (len + 8) / BLOCK as u32 + 1 } else { 0 };
                    (slots.blocks[slot], slots.bits[slot]) = (blocks as u8, bits);
                    least = least.min(if fits & ((slot as u32) < count) { bits } else { u32::MAX });
                    most = most.max(bits);
                }
                slots.extremes = [least.min(most), most];
            },
        );
    }

    /// Pads the ended messages. `length` encodes a message's count of bits.
    pub fn pad(&mut self, length: impl Fn(u64) -> [u8; 8]) {
        self.is_padded = true;
        // Most keys have one block, and for those the loop is compiled apart.
        cpu::widest(
            #[inline(always)]
            || if self.size == 1 { self.pad_in(1, length) } else { self.pad_in(self.size, length) },
        );
    }

    #[inline(always)]
    fn pad_in(&mut self, size: usize, length: impl Fn(u64) -> [u8; 8]) {
        const KEPT: [Block; 2] = [[0xff; BLOCK], [0; BLOCK]];
        const ADDED: [u8; 2 * BLOCK] = {
            let mut added = [0; _];
            added[BLOCK] = 0x80;
            added
        };
        let (start, stride) = (self.start(), self.stride());
        let slots = self.buffer[start..].as_chunks_mut::<BLOCK>().0.chunks_exact_mut(stride);
        for (slot, &bits) in slots.zip(&self.bits) {
            let len = (bits as usize / 8).min(size * BLOCK - 9);
            // By masks, as aligned writes are the cheaper.
            let (from, last) = (BLOCK - len % BLOCK, &mut slot[len / BLOCK]);
            let (kept, added) = (&KEPT.as_flattened()[from..], &ADDED[from..]);
            for at in 0..BLOCK {
                last[at] = last[at] & kept[at] | added[at];
            }
            if size > 1 {
                slot[len / BLOCK + 1] = [0; BLOCK];
            }
            slot[blocks_for(len) - 1][BLOCK - 8..].copy_from_slice(&length(bits.into()));
        }
    }

    /// The slots whose ended messages did not fit, and whose digests are therefore wrong.
    pub fn left_out(&self) -> impl Iterator<Item = usize> {
        let fewest = self.blocks.into_iter().fold(1, u8::min);
        let count = if fewest == 0 { self.count } else { 0 };
        (0..count).filter(|&slot| self.blocks[slot] == 0)
    }

    /// Each ended message, as whole blocks and as it is.
    pub fn iter(&self) -> impl Iterator<Item = (&[Block], &[u8])> {
        let slots = self.all_blocks().chunks_exact(self.stride()).take(self.count);
        slots.zip(self.lens).zip(self.blocks).map(|((slot, len), blocks)| {
            let padded = &slot[..blocks.into()];
            (padded, padded.as_flattened().get(..len as usize).unwrap_or_default())
        })
    }
}
