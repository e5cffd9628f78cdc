//! Result columns, from buffers that were sized once.

use std::sync::Arc;

use arrow_array::{ArrayRef, FixedSizeBinaryArray, StringArray};
use arrow_buffer::{NullBuffer, OffsetBuffer};

use crate::Result;
use crate::error::error;

/// Text of `width` characters a row, which `fill` writes as ASCII into zeroed space.
pub fn ascii(
    rows: usize,
    width: usize,
    nulls: Option<NullBuffer>,
    fill: impl FnOnce(&mut [u8]) -> Result<()>,
) -> Result<ArrayRef> {
    let most = i32::MAX as usize / width;
    if rows > most {
        return Err(error!(
            Value,
            "{rows} rows of this text exceed 2 GiB; pass at most {most} a batch"
        ));
    }
    let mut text = vec![0; rows * width];
    fill(&mut text)?;
    assert!(text.is_ascii() && nulls.as_ref().is_none_or(|nulls| nulls.len() == rows));
    let offsets = OffsetBuffer::from_repeated_length(width, rows);
    // SAFETY: ASCII is UTF-8 wherever it is cut, the offsets end at the text's length, and
    // there is a null bit for each row.
    Ok(Arc::new(unsafe { StringArray::new_unchecked(offsets, text.into(), nulls) }))
}

/// Binary of `width` bytes a row.
pub fn fixed_binary(width: usize, bytes: Vec<u8>, nulls: Option<NullBuffer>) -> Result<ArrayRef> {
    if bytes.len() > i32::MAX as usize {
        let most = i32::MAX as usize / width;
        return Err(error!(Value, "the result exceeds 2 GiB; pass at most {most} rows a batch"));
    }
    Ok(Arc::new(FixedSizeBinaryArray::try_new(width as i32, bytes.into(), nulls)?))
}

/// A mask from one flag a row, or none if every row is valid.
pub fn nulls(valid: &[bool]) -> Option<NullBuffer> {
    valid.contains(&false).then(|| NullBuffer::from(valid))
}
