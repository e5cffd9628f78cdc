//! Writes results for `Results.java` to read.
//!
//! A result is its size in 8 bytes, or -1 for NULL, and then its bytes, padded to a multiple of 8.
//! Text and binary are their own bytes, a struct is an `UnsafeRow`, and any other value is an
//! `UnsafeRow` of one field.
//!
//! Many results that all have one size follow each other with no sizes and no padding.

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{Array, ArrayRef};
use arrow_buffer::Buffer;
use arrow_schema::DataType;
use rowstamp::Result;
use rowstamp::internal::arrays::{Bytes, layout};
use rowstamp::internal::catalog::Cell;
use rowstamp::internal::error::error;

const NULL: [u8; 8] = (-1_i64).to_le_bytes();

/// Appends the result that is `cells`: one value, or the fields of a struct.
#[inline(always)]
pub fn result(data_type: &DataType, cells: &[Cell], out: &mut Vec<u8>) {
    match (data_type, cells) {
        (DataType::Struct(fields), _) => row(fields.iter().map(|one| one.data_type()), cells, out),
        (_, [Cell::Null]) => out.extend_from_slice(&NULL),
        (_, [Cell::Bytes(bytes)]) => {
            out.extend_from_slice(&(bytes.len() as i64).to_le_bytes());
            padded(bytes, out);
        }
        _ => row([data_type].into_iter(), cells, out),
    }
}

#[inline(always)]
fn padded(bytes: &[u8], out: &mut Vec<u8>) {
    let (words, rest) = bytes.as_chunks::<8>();
    for word in words {
        out.extend_from_slice(word);
    }
    if !rest.is_empty() {
        let last = rest.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte));
        out.extend_from_slice(&last.to_le_bytes());
    }
}

/// Spark compares rows by their bytes, so all that is unused must be zero.
fn row<'a>(types: impl Iterator<Item = &'a DataType>, cells: &[Cell], out: &mut Vec<u8>) {
    let start = out.len() + 8;
    let slots = start + cells.len().div_ceil(64) * 8;
    out.resize(slots + 8 * cells.len(), 0);
    for (index, (data_type, &cell)) in types.zip(cells).enumerate() {
        let slot = match cell {
            Cell::Null => {
                out[start + index / 8] |= 1 << (index % 8);
                0
            }
            Cell::Bool(flag) => flag.into(),
            Cell::Int(number) if *data_type == DataType::Int32 => (number as u32).into(),
            Cell::Int(number) => number as u64,
            Cell::Double(number) => number.to_bits(),
            Cell::Bytes(bytes) => {
                let offset = out.len() - start;
                padded(bytes, out);
                (offset as u64) << 32 | bytes.len() as u64
            }
            Cell::Float(_) | Cell::Decimal(_) => unreachable!("no function gives this type"),
        };
        out[slots + 8 * index..][..8].copy_from_slice(&slot.to_le_bytes());
    }
    let size = (out.len() - start) as i64;
    out[start - 8..start].copy_from_slice(&size.to_le_bytes());
}

/// The size that all of the array's results have, or else -1, and those results.
pub fn many(array: &ArrayRef) -> Result<(i64, Buffer)> {
    if array.null_count() == 0
        && let Some(results) = of_one_size(array)
    {
        return Ok(results);
    }
    let mut out = Vec::new();
    each(array, &mut out)?;
    Ok((-1, Buffer::from_vec(out)))
}

/// Appends each row of `array` as a result.
pub fn each(array: &ArrayRef, out: &mut Vec<u8>) -> Result<()> {
    let members = array.as_struct_opt().map_or(std::slice::from_ref(array), |all| all.columns());
    let readers = members.iter().map(Reader::new).collect::<Result<Vec<_>>>()?;
    let mut cells = Vec::with_capacity(readers.len());
    for row in 0..array.len() {
        if array.is_null(row) {
            out.extend_from_slice(&NULL);
            continue;
        }
        cells.clear();
        cells.extend(readers.iter().map(|reader| reader.cell(row)));
        result(array.data_type(), &cells, out);
    }
    Ok(())
}

/// Most results are IDs, numbers or bytes of one size, which are written without a look at each.
fn of_one_size(array: &ArrayRef) -> Option<(i64, Buffer)> {
    fn rows<const SLOTS: usize>(each: impl Iterator<Item = [i64; SLOTS]>) -> (i64, Buffer) {
        (8 * SLOTS as i64, Buffer::from_vec(each.collect::<Vec<_>>().into_flattened()))
    }
    if let Some([base, i0, i1]) = array.as_struct_opt().map(|all| all.columns()) {
        let base = base.as_primitive_opt::<Int32Type>().filter(|all| all.null_count() == 0)?;
        let words = |all: &ArrayRef| {
            all.as_primitive_opt::<Int64Type>().filter(|all| all.null_count() == 0).cloned()
        };
        let (i0, i1) = (words(i0)?, words(i1)?);
        let ids = base.values().iter().zip(i0.values()).zip(i1.values());
        return Some(rows(ids.map(|((&base, &i0), &i1)| [0, (base as u32).into(), i0, i1])));
    }
    if let Some(numbers) = array.as_primitive_opt::<Int64Type>() {
        return Some(rows(numbers.values().iter().map(|&number| [0, number])));
    }
    let (size, start, bytes) = match array.data_type() {
        DataType::FixedSizeBinary(size) => (*size, 0, array.as_fixed_size_binary().values()),
        DataType::Utf8 if !array.is_empty() => {
            let texts = array.as_string::<i32>();
            let size = texts.value_length(0);
            Bytes::new(array).ok()?.packed(0..texts.len(), size as usize).filter(|_| size > 0)?;
            (size, texts.value_offsets()[0], texts.values())
        }
        _ => return None,
    };
    Some((size.into(), bytes.slice_with_length(start as usize, size as usize * array.len())))
}

enum Reader<'a> {
    Bytes(Bytes),
    Plain(&'a ArrayRef, fn(&ArrayRef, usize) -> Cell<'static>),
}

impl<'a> Reader<'a> {
    fn new(array: &'a ArrayRef) -> Result<Self> {
        fn int<T: ArrowPrimitiveType<Native: Into<i64>>>(
            all: &ArrayRef,
            row: usize,
        ) -> Cell<'static> {
            Cell::Int(all.as_primitive::<T>().value(row).into())
        }
        Ok(Self::Plain(
            array,
            match array.data_type() {
                DataType::Boolean => |all, row| Cell::Bool(all.as_boolean().value(row)),
                DataType::Int32 => int::<Int32Type>,
                DataType::Int64 => int::<Int64Type>,
                DataType::Timestamp(..) => int::<TimestampMicrosecondType>,
                DataType::Float64 => {
                    |all, row| Cell::Double(all.as_primitive::<Float64Type>().value(row))
                }
                bytes if layout::is_text(bytes) || layout::is_binary(bytes) => {
                    return Bytes::new(array).map(Self::Bytes);
                }
                other => return Err(error!(Internal, "a result of {other} has no Spark form")),
            },
        ))
    }

    fn cell(&self, row: usize) -> Cell<'_> {
        match self {
            Self::Bytes(bytes) => bytes.get(row).map_or(Cell::Null, Cell::Bytes),
            Self::Plain(array, _) if array.is_null(row) => Cell::Null,
            Self::Plain(array, read) => read(array, row),
        }
    }
}
