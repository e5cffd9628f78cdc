//! Reads Spark's `UnsafeRow` and `UnsafeArrayData`.
//!
//! Both have a bit for each NULL, padded to 8 bytes, and then a slot for each value. A row's
//! slots have 8 bytes, and an array's are as wide as its type; an array starts with its length.
//! The slot of a value of varying size holds its offset above its size.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{
    ArrayRef, BinaryArray, BooleanArray, ListArray, MapArray, NullArray, PrimitiveArray,
    StringArray, StructArray,
};
use arrow_buffer::OffsetBuffer;
use arrow_schema::{DataType, TimeUnit};
use rowstamp::Result;
use rowstamp::internal::arrays::layout;
use rowstamp::internal::catalog::Cell;
use rowstamp::internal::digest::copy_short;
use rowstamp::internal::error::error;

/// The most digits of a decimal that Spark keeps in a slot.
const SLOT_DIGITS: u8 = 18;

/// A row or an array. A struct or an array within it is a cell of bytes.
#[derive(Clone, Copy)]
pub struct Record<'a> {
    bytes: &'a [u8],
    len: usize,
    nulls_at: usize,
    slot_bytes: usize,
}

impl<'a> Record<'a> {
    #[inline(always)]
    pub fn row(bytes: &'a [u8], fields: usize) -> Self {
        Self { bytes, len: fields, nulls_at: 0, slot_bytes: 8 }
    }

    fn array(bytes: &'a [u8], item: &DataType) -> Self {
        let slot_bytes = match item {
            DataType::Null | DataType::Boolean => 1,
            _ => item.primitive_width().map_or(8, |width| width.min(8)),
        };
        Self { bytes, len: i64::from_le_bytes(first(bytes)) as usize, nulls_at: 8, slot_bytes }
    }

    #[inline(always)]
    pub fn cell(self, index: usize, data_type: &DataType) -> Cell<'a> {
        let nulls = u64::from_le_bytes(first(&self.bytes[self.nulls_at + index / 64 * 8..]));
        if nulls >> (index % 64) & 1 == 1 {
            return Cell::Null;
        }
        let slots_at = self.nulls_at + self.len.div_ceil(64) * 8;
        let slot = &self.bytes[slots_at + index * self.slot_bytes..];
        let long = || i64::from_le_bytes(first(slot));
        let varying = || &self.bytes[(long() >> 32) as usize..][..long() as u32 as usize];
        match data_type {
            DataType::Null => Cell::Null,
            DataType::Boolean => Cell::Bool(slot[0] != 0),
            DataType::Int8 => Cell::Int((slot[0] as i8).into()),
            DataType::Int16 => Cell::Int(i16::from_le_bytes(first(slot)).into()),
            DataType::Int32 | DataType::Date32 => Cell::Int(i32::from_le_bytes(first(slot)).into()),
            DataType::Int64 | DataType::Timestamp(..) | DataType::Time64(_) => Cell::Int(long()),
            DataType::Float32 => Cell::Float(f32::from_le_bytes(first(slot))),
            DataType::Float64 => Cell::Double(f64::from_le_bytes(first(slot))),
            DataType::Decimal128(..=SLOT_DIGITS, _) => Cell::Decimal(long().into()),
            // As Java's BigInteger writes it: big-endian, in as few bytes as hold its sign.
            DataType::Decimal128(..) => {
                let (digits, shifted) = (varying(), |sum, &byte| sum << 8 | i128::from(byte));
                Cell::Decimal(digits[1..].iter().fold((digits[0] as i8).into(), shifted))
            }
            _ => Cell::Bytes(varying()),
        }
    }
}

#[inline(always)]
fn first<const N: usize>(bytes: &[u8]) -> [u8; N] {
    *bytes.first_chunk().expect("Spark's row is whole")
}

/// The value of a result that `write.rs` wrote.
#[inline(always)]
pub fn result<'a>(written: &'a [u8], data_type: &DataType) -> Cell<'a> {
    let Ok(size) = usize::try_from(i64::from_le_bytes(first(written))) else { return Cell::Null };
    let bytes = &written[8..][..size];
    match data_type {
        DataType::Utf8 | DataType::Binary | DataType::Struct(_) => Cell::Bytes(bytes),
        _ => Record::row(bytes, 1).cell(0, data_type),
    }
}

/// A column of binary, text or raw text.
pub fn from_bytes(data_type: &DataType, bytes: BinaryArray) -> Result<ArrayRef> {
    Ok(match data_type {
        DataType::Binary => Arc::new(bytes),
        DataType::Utf8 if bytes.values().is_ascii() => {
            let (offsets, text, nulls) = bytes.into_parts();
            // SAFETY: they are the parts of an array, and ASCII is UTF-8 wherever it is cut.
            Arc::new(unsafe { StringArray::new_unchecked(offsets, text, nulls) })
        }
        DataType::Utf8 => Arc::new(StringArray::try_from_binary(bytes)?),
        _ => layout::as_raw_text(bytes),
    })
}

/// The column of `cells`, which were read as `data_type`. It fails if a `Utf8` is not UTF-8.
pub fn column<'a>(data_type: &DataType, cells: &[Cell<'a>]) -> Result<ArrayRef> {
    macro_rules! values {
        ($variant:ident) => {
            cells
                .iter()
                .map(|cell| if let Cell::$variant(value) = cell { Some(*value) } else { None })
        };
    }
    let nulls = || {
        let is_valid = |cell: &Cell| !matches!(cell, Cell::Null);
        (!cells.iter().all(is_valid)).then(|| cells.iter().map(is_valid).collect())
    };
    let binary = || {
        let all = || values!(Bytes).map(Option::unwrap_or_default);
        let offsets = OffsetBuffer::<i32>::from_lengths(all().map(<[u8]>::len));
        let mut bytes = vec![0; offsets[cells.len()] as usize];
        for (value, &start) in all().zip(offsets.iter()) {
            copy_short(value, &mut bytes[start as usize..][..value.len()]);
        }
        BinaryArray::new(offsets, bytes.into(), nulls())
    };
    macro_rules! numbers {
        ($arrow:ty, $variant:ident) => {{
            let numbers = values!($variant).map(|number| number.unwrap_or_default() as _);
            let numbers: Vec<<$arrow as ArrowPrimitiveType>::Native> = numbers.collect();
            let array = PrimitiveArray::<$arrow>::new(numbers.into(), nulls());
            Arc::new(array.with_data_type(data_type.clone()))
        }};
    }
    Ok(match data_type {
        DataType::Null => Arc::new(NullArray::new(cells.len())),
        DataType::Boolean => Arc::new(values!(Bool).collect::<BooleanArray>()),
        DataType::Int8 => numbers!(Int8Type, Int),
        DataType::Int16 => numbers!(Int16Type, Int),
        DataType::Int32 => numbers!(Int32Type, Int),
        DataType::Int64 => numbers!(Int64Type, Int),
        DataType::Date32 => numbers!(Date32Type, Int),
        DataType::Time64(TimeUnit::Nanosecond) => numbers!(Time64NanosecondType, Int),
        DataType::Timestamp(TimeUnit::Microsecond, _) => numbers!(TimestampMicrosecondType, Int),
        DataType::Float32 => numbers!(Float32Type, Float),
        DataType::Float64 => numbers!(Float64Type, Double),
        DataType::Decimal128(..) => numbers!(Decimal128Type, Decimal),
        bytes if *bytes == DataType::Binary || layout::is_text(bytes) => {
            from_bytes(bytes, binary())?
        }
        DataType::Struct(fields) => {
            let rows = || values!(Bytes).map(|row| Some(Record::row(row?, fields.len())));
            let member = |(index, field): (usize, &arrow_schema::FieldRef)| {
                let cells = rows()
                    .map(|row| row.map_or(Cell::Null, |row| row.cell(index, field.data_type())));
                column(field.data_type(), &cells.collect::<Vec<_>>())
            };
            let members = fields.iter().enumerate().map(member).collect::<Result<_>>()?;
            Arc::new(StructArray::try_new_with_length(
                fields.clone(),
                members,
                nulls(),
                cells.len(),
            )?)
        }
        DataType::List(field) => {
            let item = field.data_type();
            let lists = || values!(Bytes).map(|list| Some(Record::array(list?, item)));
            let items =
                lists().flatten().flat_map(|list| (0..list.len).map(move |at| list.cell(at, item)));
            let items = column(item, &items.collect::<Vec<_>>())?;
            let offsets =
                OffsetBuffer::from_lengths(lists().map(|list| list.map_or(0, |list| list.len)));
            Arc::new(ListArray::try_new(Arc::clone(field), offsets, items, nulls())?)
        }
        // The size of the array of keys, that array, and the array of values.
        DataType::Map(entry, _) => {
            let DataType::Struct(pair) = entry.data_type() else { unreachable!("as in Arrow") };
            let side = |at: usize| {
                let array = |map: &'a [u8]| {
                    let (keys, values) = map[8..].split_at(u64::from_le_bytes(first(map)) as usize);
                    Cell::Bytes([keys, values][at])
                };
                let arrays: Vec<_> =
                    values!(Bytes).map(|map| map.map_or(Cell::Null, array)).collect();
                column(&DataType::List(Arc::clone(&pair[at])), &arrays)
            };
            let sides = [side(0)?, side(1)?];
            let items = sides.iter().map(|side| Arc::clone(side.as_list::<i32>().values()));
            let entries = StructArray::try_new(pair.clone(), items.collect(), None)?;
            let offsets = sides[0].as_list::<i32>().offsets().clone();
            Arc::new(MapArray::try_new(Arc::clone(entry), offsets, entries, nulls(), false)?)
        }
        other => return Err(error!(Internal, "{other} cannot be read from Spark")),
    })
}
