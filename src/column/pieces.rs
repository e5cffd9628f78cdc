//! Reads a tile of text straight from its buffers, for the encoders' inner loops.

use arrow_array::Array;
use arrow_buffer::{Buffer, NullBuffer};

use super::Bytes;
use crate::vault::piece::Piece;

/// The longest text that a view holds in itself.
const INLINE: usize = 12;

pub struct Pieces<'a> {
    nulls: Option<&'a NullBuffer>,
    layout: Layout<'a>,
}

enum Layout<'a> {
    Small(&'a [i32], &'a [u8]),
    Large(&'a [i64], &'a [u8]),
    /// The views, those again as bytes, and the buffers of the longer texts.
    View(&'a [u128], &'a [u8], &'a [Buffer]),
    Other(&'a Bytes),
}

impl<'a> Pieces<'a> {
    pub fn new(bytes: &'a Bytes) -> Self {
        let (nulls, layout) = match bytes {
            Bytes::Small(array) => (array.nulls(), Layout::Small(array.offsets(), array.values())),
            Bytes::Large(array) => (array.nulls(), Layout::Large(array.offsets(), array.values())),
            Bytes::View(array) => {
                let views = array.views();
                (array.nulls(), Layout::View(views, views.inner(), array.data_buffers()))
            }
            other => (None, Layout::Other(other)),
        };
        Self { nulls: nulls.filter(|nulls| nulls.null_count() > 0), layout }
    }

    #[inline(always)]
    pub fn get(&self, row: usize) -> Option<Piece<'a>> {
        if self.nulls.is_some_and(|nulls| nulls.is_null(row)) {
            return None;
        }
        let (data, start, len) = match self.layout {
            Layout::Small(ends, data) => {
                (data, ends[row] as usize, (ends[row + 1] - ends[row]) as usize)
            }
            Layout::Large(ends, data) => {
                (data, ends[row] as usize, (ends[row + 1] - ends[row]) as usize)
            }
            Layout::View(views, own, buffers) => {
                let [len, buffer, offset] =
                    [0, 64, 96].map(|bit| (views[row] >> bit) as u32 as usize);
                if len <= INLINE {
                    (own, 16 * row + 4, len)
                } else {
                    (&*buffers[buffer], offset, len)
                }
            }
            Layout::Other(bytes) => return bytes.get(row).map(Piece::exactly),
        };
        Some(Piece { onward: &data[start..], len })
    }
}
