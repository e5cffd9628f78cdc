//! Reads a tile of text straight from its buffers, for the encoders' inner loops.

use std::hint::select_unpredictable;
use std::ops::Range;

use arrow_array::{Array, OffsetSizeTrait};
use arrow_buffer::bit_chunk_iterator::BitChunks;
use arrow_buffer::{ArrowNativeType, Buffer, NullBuffer};

use super::piece::{Piece, SHORT};
use crate::arrays::Bytes;
use crate::digest::lanes::Slots;
use crate::os::cpu;

/// The longest text that a view holds in itself.
const INLINE: usize = 12;

#[derive(Clone, Copy)]
pub struct Pieces<'a> {
    nulls: Option<&'a NullBuffer>,
    layout: Layout<'a>,
    pub size: Size,
    /// Whether no row is NULL, and no text is too long for that size.
    is_plain: bool,
}

/// The window that suits a tile's texts. The smaller it is, the quicker it is copied.
#[derive(Clone, Copy)]
pub enum Size {
    /// No text is over `TINY` bytes.
    Tiny,
    Short,
    /// One of the first texts is over `SHORT` bytes.
    Long,
}

pub const TINY: usize = SHORT / 2;

/// `N` bytes that start with a row's text, and the text's length.
pub type Window<'a, const N: usize> = (&'a [u8; N], u8);

/// By the width of a column's offsets.
pub enum Plain<S, L> {
    Small(S),
    Large(L),
}

/// A window for a row in each slot.
pub struct Windows<'a, const N: usize> {
    pub bytes: [&'a [u8; N]; Slots::COUNT],
    pub lens: [u8; Slots::COUNT],
}

/// In place of a length: the row is NULL, or has no such window.
pub const NULL: u8 = 255;
pub const APART: u8 = 254;

impl<'a, const N: usize> Windows<'a, N> {
    pub const NONE: Self = Self { bytes: [&[0; N]; _], lens: [APART; _] };

    #[inline(always)]
    fn fill_between<O: ArrowNativeType>(&mut self, ends: &[O], data: &'a [u8]) {
        let Some(last) = data.len().checked_sub(N) else { return };
        let rows = self.bytes.iter_mut().zip(&mut self.lens).zip(ends.iter().zip(&ends[1..]));
        for ((bytes, len), (start, end)) in rows {
            let (start, end) = (start.as_usize(), end.as_usize());
            *bytes = data[start.min(last)..].first_chunk().unwrap_or(&[0; N]);
            *len = if (end - start <= N) & (start <= last) { (end - start) as u8 } else { APART };
        }
    }
}

#[derive(Clone, Copy)]
enum Layout<'a> {
    Small(&'a [i32], &'a [u8]),
    Large(&'a [i64], &'a [u8]),
    /// The views, those again as bytes, and the buffers of the longer texts.
    View(&'a [u128], &'a [u8], &'a [Buffer]),
    Other(&'a Bytes),
}

impl<'a> Pieces<'a> {
    pub fn new(bytes: &'a Bytes, rows: usize) -> Self {
        let (nulls, layout) = match bytes {
            Bytes::Small(array) => (array.nulls(), Layout::Small(array.offsets(), array.values())),
            Bytes::Large(array) => (array.nulls(), Layout::Large(array.offsets(), array.values())),
            Bytes::View(array) => {
                let views = array.views();
                (array.nulls(), Layout::View(views, views.inner(), array.data_buffers()))
            }
            other => (None, Layout::Other(other)),
        };
        let longest = match layout {
            Layout::Small(ends, _) => longest(ends),
            Layout::Large(ends, _) => longest(ends),
            _ => usize::MAX,
        };
        let first = || (0..rows.min(8)).filter_map(|row| bytes.get(row)).map(<[u8]>::len).max();
        let nulls = nulls.filter(|nulls| nulls.null_count() > 0);
        let (size, fits) = match longest {
            ..=TINY => (Size::Tiny, true),
            _ if longest <= SHORT => (Size::Short, true),
            _ if first() <= Some(SHORT) => (Size::Short, false),
            _ => (Size::Long, longest <= 2 * SHORT),
        };
        Self { nulls, layout, size, is_plain: fits && nulls.is_none() }
    }

    /// The windows of `rows`, if all of them can be had straight from the buffers. `N` is the window
    /// of `self.size`.
    #[inline(always)]
    pub fn plain<const N: usize>(
        &self,
        rows: Range<usize>,
    ) -> Option<
        Plain<
            impl Iterator<Item = Window<'a, N>> + Clone,
            impl Iterator<Item = Window<'a, N>> + Clone,
        >,
    > {
        match self.layout {
            _ if !self.is_plain => None,
            Layout::Small(ends, data) => each(&ends[rows.start..=rows.end], data).map(Plain::Small),
            Layout::Large(ends, data) => each(&ends[rows.start..=rows.end], data).map(Plain::Large),
            _ => None,
        }
    }

    /// Fills in the windows that `rows` have. What lies beyond them means nothing.
    #[inline(always)]
    pub fn windows<const N: usize>(&self, rows: Range<usize>, found: &mut Windows<'a, N>) {
        match self.layout {
            Layout::Small(ends, data) => found.fill_between(&ends[rows.start..=rows.end], data),
            Layout::Large(ends, data) => found.fill_between(&ends[rows.start..=rows.end], data),
            Layout::View(views, own, buffers) => {
                let each = found.bytes.iter_mut().zip(&mut found.lens).zip(&views[rows.clone()]);
                for (((bytes, len), &view), row) in each.zip(rows.start..) {
                    let text = viewed(view, row, own, buffers);
                    if let Some(window) = text.onward.first_chunk().filter(|_| text.len <= N) {
                        (*bytes, *len) = (window, text.len as u8);
                    }
                }
            }
            Layout::Other(_) => {}
        }
        if let Some(nulls) = self.nulls {
            let words = BitChunks::new(nulls.validity(), nulls.offset() + rows.start, rows.len());
            for (word, lens) in words.iter_padded().zip(found.lens.chunks_mut(64)) {
                for (bit, len) in lens.iter_mut().enumerate() {
                    *len |= (word >> bit & 1).wrapping_sub(1) as u8;
                }
            }
        }
    }

    #[inline(always)]
    pub fn get(&self, row: usize) -> Option<Piece<'a>> {
        if self.nulls.is_some_and(|nulls| nulls.is_null(row)) {
            return None;
        }
        match self.layout {
            Layout::Small(ends, data) => Some(between(ends[row], ends[row + 1], data)),
            Layout::Large(ends, data) => Some(between(ends[row], ends[row + 1], data)),
            Layout::View(views, own, buffers) => Some(viewed(views[row], row, own, buffers)),
            Layout::Other(bytes) => bytes.get(row).map(Piece::exactly),
        }
    }
}

#[inline(always)]
fn each<'a, O: ArrowNativeType, const N: usize>(
    ends: &'a [O],
    data: &'a [u8],
) -> Option<impl Iterator<Item = Window<'a, N>> + Clone> {
    data.get(ends.last()?.as_usize()..)?.first_chunk::<N>()?;
    Some(ends.iter().zip(&ends[1..]).map(|(start, end)| {
        let (start, end) = (start.as_usize(), end.as_usize());
        // SAFETY: an array's offsets rise, and there are `N` bytes after the last.
        (unsafe { &*data.as_ptr().add(start).cast() }, (end - start) as u8)
    }))
}

fn longest<O: OffsetSizeTrait>(ends: &[O]) -> usize {
    let lens = ends.iter().zip(&ends[1..]).map(|(&start, &end)| end - start);
    cpu::widest(|| lens.fold(O::zero(), O::max)).as_usize()
}

#[inline(always)]
fn between<O: ArrowNativeType>(start: O, end: O, data: &[u8]) -> Piece<'_> {
    let (start, end) = (start.as_usize(), end.as_usize());
    Piece { onward: &data[start..], len: end - start }
}

#[inline(always)]
fn viewed<'a>(view: u128, row: usize, own: &'a [u8], buffers: &'a [Buffer]) -> Piece<'a> {
    let [len, buffer, offset] = [0, 64, 96].map(|bit| (view >> bit) as u32 as usize);
    // Lengths fall either side of the limit at random, so this selects and does not branch.
    let is_inline = len <= INLINE;
    let shared = buffers.get(select_unpredictable(is_inline, 0, buffer));
    let data = select_unpredictable(is_inline, own, shared.map_or(&[], Buffer::as_slice));
    let start = select_unpredictable(is_inline, 16 * row + 4, offset);
    // The view under a NULL may point anywhere.
    Piece { onward: data.get(start..).unwrap_or_default(), len }
}
