//! One reader for every layout of text and binary.

use arrow_array::cast::AsArray;
use arrow_array::{
    Array, BinaryArray, BinaryViewArray, FixedSizeBinaryArray, LargeBinaryArray, UInt64Array,
};
use arrow_buffer::{NullBuffer, OffsetBuffer};
use arrow_schema::DataType;

use super::layout;
use crate::Result;
use crate::error::error;
use crate::os::cpu;

pub enum Bytes {
    Small(BinaryArray),
    Large(LargeBinaryArray),
    View(BinaryViewArray),
    Fixed(FixedSizeBinaryArray),
    /// A dictionary or runs, read in place: a long value may stand for many rows.
    Picked(Box<Bytes>, UInt64Array),
}

impl Bytes {
    /// Reads a column of text, of binary, or of the NULL type.
    pub fn new(array: &dyn Array) -> Result<Self> {
        if let Some((values, picks)) = layout::encoded(array)? {
            return Ok(Self::Picked(Box::new(Self::new(&values)?), picks));
        }
        Ok(match array.data_type() {
            DataType::Utf8 => Self::Small(array.as_string::<i32>().clone().into()),
            DataType::LargeUtf8 => Self::Large(array.as_string::<i64>().clone().into()),
            DataType::Utf8View => Self::View(array.as_string_view().clone().to_binary_view()),
            DataType::Binary => Self::Small(array.as_binary().clone()),
            DataType::LargeBinary => Self::Large(array.as_binary().clone()),
            DataType::BinaryView => Self::View(array.as_binary_view().clone()),
            DataType::FixedSizeBinary(_) => Self::Fixed(array.as_fixed_size_binary().clone()),
            DataType::Null => Self::Small(BinaryArray::new_null(array.len())),
            raw if layout::is_text(raw) => Self::new(array.as_fixed_size_list().values())?,
            other => return Err(error!(Argument, "expected text or binary, but found {other}")),
        })
    }

    /// A column whose bytes `write(row, bytes)` appends, for each row that is not NULL.
    #[inline]
    pub fn written(
        rows: usize,
        nulls: Option<NullBuffer>,
        mut write: impl FnMut(usize, &mut Vec<u8>) -> Result<()>,
    ) -> Result<Self> {
        let mut bytes = Vec::with_capacity(rows * 24);
        let mut ends = Vec::with_capacity(rows + 1);
        ends.push(0);
        for row in 0..rows {
            if nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row)) {
                write(row, &mut bytes)?;
            }
            ends.push(bytes.len() as i64);
        }
        let offsets = OffsetBuffer::new(ends.into());
        Ok(Self::Large(LargeBinaryArray::try_new(offsets, bytes.into(), nulls)?))
    }

    #[inline(always)]
    pub fn get(&self, row: usize) -> Option<&[u8]> {
        match self {
            Self::Small(array) => array.is_valid(row).then(|| array.value(row)),
            Self::Large(array) => array.is_valid(row).then(|| array.value(row)),
            Self::View(array) => array.is_valid(row).then(|| array.value(row)),
            _ => self.get_rare(row),
        }
    }

    #[inline(never)]
    fn get_rare(&self, row: usize) -> Option<&[u8]> {
        match self {
            Self::Fixed(array) => array.is_valid(row).then(|| array.value(row)),
            Self::Picked(values, picks) if picks.is_valid(row) => {
                values.get(picks.value(row) as usize)
            }
            Self::Picked(..) => None,
            _ => self.get(row),
        }
    }

    /// The values of `rows` end to end, if they lie so and each is `len` bytes long.
    pub fn packed(&self, rows: std::ops::Range<usize>, len: usize) -> Option<&[u8]> {
        fn within<'a, O: arrow_array::OffsetSizeTrait>(
            offsets: &[O],
            data: &'a [u8],
            len: usize,
        ) -> Option<&'a [u8]> {
            let len = O::from_usize(len)?;
            let lens = offsets.iter().zip(&offsets[1..]).map(|(&start, &end)| end - start);
            let even = cpu::widest(|| lens.fold(true, |even, one| even & (one == len)));
            even.then(|| &data[offsets[0].as_usize()..offsets[offsets.len() - 1].as_usize()])
        }
        match self {
            Self::Small(array) if array.null_count() == 0 => {
                within(&array.offsets()[rows.start..=rows.end], array.values(), len)
            }
            Self::Large(array) if array.null_count() == 0 => {
                within(&array.offsets()[rows.start..=rows.end], array.values(), len)
            }
            _ => None,
        }
    }
}
