//! The text that each Arrow type has in a default key.

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{Array, ArrayRef, downcast_integer_array};
use arrow_schema::{DataType, Field, TimeUnit};

use super::Bytes;
use super::layout::{self, value_type};
use crate::Result;
use crate::codec::hex;
use crate::error::error;
use crate::vault::profile::Profile;
use crate::vault::{encode, text};

/// Refuses a column that has no text, at planning time.
pub fn check(field: &Field) -> Result<()> {
    check_nested(field, 0)
}

fn check_nested(field: &Field, depth: usize) -> Result<()> {
    use DataType::*;
    const MAX_DEPTH: usize = 32;
    let refuse = |what: &dyn std::fmt::Display| {
        Err(error!(Argument, "{what} has no key text that all engines share; cast it to text"))
    };
    // These are stored as plain types, whose text is not what the user sees.
    match field.extension_type_name() {
        None | Some("arrow.uuid" | "arrow.json") => {}
        Some(extension) => return refuse(&extension),
    }
    if field.metadata().get("variant").is_some_and(|flag| flag == "true") {
        return refuse(&"Spark's VARIANT");
    }
    match value_type(field.data_type()) {
        _ if depth > MAX_DEPTH => {
            Err(error!(Argument, "it is nested over {MAX_DEPTH} levels deep"))
        }
        List(item)
        | LargeList(item)
        | ListView(item)
        | LargeListView(item)
        | FixedSizeList(item, _) => check_nested(item, depth + 1),
        Struct(fields) => fields.iter().try_for_each(|field| check_nested(field, depth + 1)),
        Map(..) => refuse(&"a map"),
        other @ (Duration(_) | Interval(_) | Union(..)) => refuse(other),
        _ => Ok(()),
    }
}

/// The text of each row of a column that passed `check`.
pub fn render(array: &dyn Array, profile: &Profile) -> Result<Bytes> {
    use DataType::*;
    use TimeUnit::*;
    if layout::is_text(array.data_type()) {
        return strings(array, profile);
    }
    let array = &layout::plain(array)?;
    match array.data_type() {
        Null => Bytes::new(array),
        Boolean => {
            let flags = array.as_boolean();
            total(array, |row, out| {
                out.extend_from_slice(if flags.value(row) { b"true" } else { b"false" })
            })
        }
        Float16 => numbers::<Float16Type>(array, text::half),
        Float32 => numbers::<Float32Type>(array, text::float),
        Float64 => numbers::<Float64Type>(array, text::float),
        &Decimal32(_, scale) => {
            numbers::<Decimal32Type>(array, |n, out| text::decimal(n.into(), scale, out))
        }
        &Decimal64(_, scale) => {
            numbers::<Decimal64Type>(array, |n, out| text::decimal(n.into(), scale, out))
        }
        &Decimal128(_, scale) => {
            numbers::<Decimal128Type>(array, |n, out| text::decimal(n, scale, out))
        }
        &Decimal256(_, scale) => numbers::<Decimal256Type>(array, |n, out| match n.to_i128() {
            Some(narrow) => text::decimal(narrow, scale, out),
            None => text::wide_decimal(n, scale, out),
        }),
        Date32 => counts::<Date32Type>(array, text::date),
        Date64 => counts::<Date64Type>(array, |ms, out| text::date(ms.div_euclid(86_400_000), out)),
        Time32(Second) => counts::<Time32SecondType>(array, text::time::<1>),
        Time32(_) => counts::<Time32MillisecondType>(array, text::time::<1_000>),
        Time64(Microsecond) => counts::<Time64MicrosecondType>(array, text::time::<1_000_000>),
        Time64(_) => counts::<Time64NanosecondType>(array, text::time::<1_000_000_000>),
        Timestamp(Second, _) => counts::<TimestampSecondType>(array, text::timestamp::<1>),
        Timestamp(Millisecond, _) => {
            counts::<TimestampMillisecondType>(array, text::timestamp::<1_000>)
        }
        Timestamp(Microsecond, _) => {
            counts::<TimestampMicrosecondType>(array, text::timestamp::<1_000_000>)
        }
        Timestamp(Nanosecond, _) => {
            counts::<TimestampNanosecondType>(array, text::timestamp::<1_000_000_000>)
        }
        Binary | LargeBinary | BinaryView | FixedSizeBinary(_) => {
            let bytes = Bytes::new(array)?;
            total(array, |row, out| hex::append(bytes.get(row).unwrap_or_default(), out))
        }
        Struct(_) => structs(array, profile),
        List(_) | LargeList(_) | ListView(_) | LargeListView(_) | FixedSizeList(..) => {
            lists(array, profile)
        }
        _ => downcast_integer_array! {
            array => total(array, |row, out| text::integer(array.value(row), out)),
            other => Err(error!(Argument, "{other} has no key text; cast it to text")),
        },
    }
}

/// Renders with a rule that has a text for every value.
#[inline]
fn total(array: &dyn Array, write: impl Fn(usize, &mut Vec<u8>)) -> Result<Bytes> {
    Bytes::written(array.len(), array.logical_nulls(), |row, out| {
        write(row, out);
        Ok(())
    })
}

fn numbers<T: ArrowPrimitiveType>(
    array: &dyn Array,
    write: impl Fn(T::Native, &mut Vec<u8>),
) -> Result<Bytes> {
    let values = array.as_primitive::<T>().values();
    total(array, |row, out| write(values[row], out))
}

fn counts<T: ArrowPrimitiveType<Native: Into<i64>>>(
    array: &dyn Array,
    write: impl Fn(i64, &mut Vec<u8>) -> Result<()>,
) -> Result<Bytes> {
    let values = array.as_primitive::<T>().values();
    Bytes::written(array.len(), array.nulls().cloned(), |row, out| write(values[row].into(), out))
}

fn strings(array: &dyn Array, profile: &Profile) -> Result<Bytes> {
    let strings = Bytes::new(array)?;
    if !(profile.trim || profile.upper) {
        return Ok(strings);
    }
    total(array, |row, out| {
        let mut string = strings.get(row).unwrap_or_default();
        while let (true, [b' ', rest @ ..] | [rest @ .., b' ']) = (profile.trim, string) {
            string = rest;
        }
        let start = out.len();
        out.extend_from_slice(string);
        if profile.upper {
            out[start..].make_ascii_uppercase();
        }
    })
}

fn structs(array: &ArrayRef, profile: &Profile) -> Result<Bytes> {
    // What lies under a NULL struct is arbitrary, and must not raise an error.
    let valid =
        array.nulls().map(|nulls| arrow_array::BooleanArray::new(nulls.inner().clone(), None));
    let present = match valid {
        Some(valid) => &arrow_select::filter::filter(array, &valid)?,
        None => array,
    };
    let fields = present.as_struct().columns().iter().map(|field| render(field, profile));
    let fields = fields.collect::<Result<Vec<_>>>()?;
    let mut next = 0;
    Bytes::written(array.len(), array.nulls().cloned(), |_, out| {
        fields.iter().for_each(|field| encode::value(field.get(next), out));
        next += 1;
        Ok(())
    })
}

fn lists(array: &ArrayRef, profile: &Profile) -> Result<Bytes> {
    let (items, lengths) = layout::list_items(array)?;
    let items = render(&items, profile)?;
    let mut next = 0;
    Bytes::written(array.len(), array.nulls().cloned(), |row, out| {
        (next..next + lengths[row]).for_each(|item| encode::value(items.get(item), out));
        next += lengths[row];
        Ok(())
    })
}
