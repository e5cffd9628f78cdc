//! A result into DuckDB's vector.
//!
//! DuckDB throws a C++ exception if it has no memory for strings, and Rust's barrier against panics
//! would end the process on one. So this runs outside that barrier, and has nothing that can panic.

use std::ops::Range;

use arrow_array::cast::AsArray;
use arrow_array::types::{Float64Type, Int32Type, Int64Type, TimestampMicrosecondType};
use arrow_array::{Array, ArrowPrimitiveType, GenericByteArray, types::ByteArrayType};
use arrow_buffer::NullBuffer;
use arrow_schema::DataType;
use rowstamp::internal::os::cpu;

use crate::api::api;
use crate::vector::{INLINE, Vector};

/// A row is also NULL where `outer` says so, as DuckDB wants of a NULL struct's fields.
///
/// # Safety
/// The vector is flat, and has room for the array. Its type is the one that `Type::of` gives the
/// array's, or a list of that, or else a UUID, as `is_uuid` says.
pub unsafe fn write(vector: Vector, array: &dyn Array, is_uuid: bool, outer: Option<&NullBuffer>) {
    let nulls = NullBuffer::union(outer, array.nulls());
    // SAFETY: as the caller promises.
    unsafe {
        match array.data_type() {
            DataType::Boolean => fill(vector, array.as_boolean().values().iter()),
            DataType::Int32 => copy::<Int32Type>(vector, array),
            DataType::Int64 => copy::<Int64Type>(vector, array),
            DataType::Float64 => copy::<Float64Type>(vector, array),
            DataType::Timestamp(..) => copy::<TimestampMicrosecondType>(vector, array),
            DataType::Utf8 => varying(vector, array.as_string::<i32>()),
            DataType::Binary => varying(vector, array.as_binary::<i32>()),
            DataType::FixedSizeBinary(_) if is_uuid => {
                let uuids = array.as_fixed_size_binary().value_data().as_chunks().0;
                // DuckDB flips the top bit, so that UUIDs sort as signed numbers.
                let stored = |bytes: &_| u128::from_be_bytes(*bytes) ^ 1 << 127;
                cpu::widest(|| fill(vector, uuids.iter().take(array.len()).map(stored)));
            }
            // An MD5 key, whose width as a constant spares the loop its branch.
            DataType::FixedSizeBinary(16) => {
                let bytes = array.as_fixed_size_binary().value_data();
                strings(vector, bytes, (0..array.len()).map(|row| 16 * row..16 * row + 16));
            }
            &DataType::FixedSizeBinary(width) => {
                let (bytes, width) = (array.as_fixed_size_binary().value_data(), width as usize);
                strings(vector, bytes, (0..array.len()).map(|row| row * width..(row + 1) * width));
            }
            DataType::FixedSizeList(_, size) => {
                let (items, size) = (array.as_fixed_size_list().values(), *size as u64);
                (api().list_vector_reserve)(vector.0, items.len() as u64);
                (api().list_vector_set_size)(vector.0, items.len() as u64);
                fill(vector, (0..array.len() as u64).map(|row| [row * size, size]));
                write(Vector((api().list_vector_get_child)(vector.0)), items, false, None);
            }
            _ => {
                for (field, at) in array.as_struct_opt().iter().flat_map(|s| s.columns()).zip(0..) {
                    let child = Vector((api().struct_vector_get_child)(vector.0, at));
                    write(child, field, false, nulls.as_ref());
                }
            }
        }
        mark(vector, array.len(), nulls);
    }
}

#[inline(always)]
unsafe fn fill<T>(vector: Vector, values: impl Iterator<Item = T>) {
    let data = vector.data::<T>();
    // SAFETY: as the caller of `write` promises.
    values.enumerate().for_each(|(row, value)| unsafe { data.add(row).write_unaligned(value) });
}

unsafe fn copy<T: ArrowPrimitiveType>(vector: Vector, array: &dyn Array) {
    let bytes = array.as_primitive::<T>().values().inner();
    // SAFETY: as the caller of `write` promises.
    unsafe { vector.data::<u8>().copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) }
}

unsafe fn varying<T: ByteArrayType<Offset = i32>>(vector: Vector, array: &GenericByteArray<T>) {
    let ends = array.value_offsets();
    let (Some(&first), Some(&last)) = (ends.first(), ends.last()) else { return };
    let spans =
        ends.array_windows().map(|[from, to]| (from - first) as usize..(to - first) as usize);
    // SAFETY: an array's offsets rise, and lie within its data.
    unsafe { strings(vector, array.value_data().get_unchecked(first as _..last as _), spans) }
}

/// Asking DuckDB to keep each string takes longer than making it. So it keeps all the bytes as one
/// string, which lives as long as the vector's contents, and each row points into that.
#[inline(never)]
unsafe fn strings(vector: Vector, bytes: &[u8], spans: impl Iterator<Item = Range<usize>>) {
    let unchecked = api().later.as_ref().map(|later| later.unsafe_vector_assign_string_element_len);
    let keep = unchecked.unwrap_or(api().vector_assign_string_element_len);
    // SAFETY: the vector has a row, and the spans lie within the bytes. `kept` is an address
    // whenever any span is long enough to need one.
    unsafe {
        keep(vector.0, 0, bytes.as_ptr(), bytes.len() as u64);
        let [_, kept] = vector.data::<[u64; 2]>().read_unaligned();
        let slots = vector.data::<[u64; 2]>();
        for (row, span) in spans.enumerate() {
            let (start, len) = (bytes.as_ptr().add(span.start), span.end - span.start);
            let slot = slots.add(row);
            if len > INLINE {
                let prefix = u64::from(start.cast::<u32>().read_unaligned());
                slot.write([len as u64 | prefix << 32, kept + span.start as u64]);
            } else {
                slot.write([len as u64, 0]);
                slot.cast::<u8>().add(4).copy_from_nonoverlapping(start, len);
            }
        }
    }
}

unsafe fn mark(vector: Vector, rows: usize, nulls: Option<NullBuffer>) {
    // SAFETY: a mask has a bit for each row, in whole words.
    unsafe {
        let Some(nulls) = nulls.filter(|nulls| nulls.null_count() > 0) else {
            // The vector may still have an earlier result's mask.
            let words = (api().vector_get_validity)(vector.0);
            return if !words.is_null() {
                words.write_bytes(0xff, rows.div_ceil(64))
            };
        };
        (api().vector_ensure_validity_writable)(vector.0);
        let (words, invalid) = ((api().vector_get_validity)(vector.0), !nulls.inner());
        for (at, word) in (0..rows.div_ceil(64)).zip(invalid.bit_chunks().iter_padded()) {
            words.add(at).write(!word);
        }
    }
}
