//! IDs to and from text and bytes.

use std::ops::Range;
use std::sync::Arc;

use arrow_array::{ArrayRef, Int32Array};
use arrow_schema::DataType;

use crate::Result;
use crate::arrays::{Bytes, TILE, build, layout, tiles};
use crate::catalog::{Call, Cell, Fact, Function, Kind, Need, Param, Plan, trail};
use crate::codec::base32;
use crate::codec::base64::{self, Base64};
use crate::row_id::column::{self, Ids, IdsFromBytes, usual_id, words_at};
use crate::row_id::id_type::{MAX_WORDS, USUAL_WORDS, byte_len, words_in};

const ID_OR_FIELDS: Param =
    Param::new("id", Kind::Columns, "An ID struct, or its fields in order: `base, i0, …`.");

const SIZE: Param =
    Param::new("size", Kind::Int(Need::Default(USUAL_WORDS as i64)), "The ID's 64-bit words.");

pub const FUNCTIONS: &[Function] = &[
    Function {
        name: "id_base64",
        doc: "An ID as standard padded base64, never line-wrapped: 28 characters for 160 bits.",
        params: &[ID_OR_FIELDS],
        output: || DataType::Utf8,
        returns: "text",
        nulls: "NULL if the ID or any of its fields is.",
        examples: &[(
            "id_base64(269097772, 4417572738101674770, 6759370877055270954)",
            "EAobLD1OXwAAAAMSXc4cAAAAACo=",
        )],
        facts: &[Fact::SpellsIds],
        bind: id_base64,
        ..Function::PURE
    },
    Function {
        name: "id_base32",
        doc: "An ID in Crockford's base32, which sorts as its bytes do and survives case folding.",
        params: &[ID_OR_FIELDS],
        output: || DataType::Utf8,
        returns: "text",
        nulls: "NULL if the ID or any of its fields is.",
        examples: &[(
            "id_base32(269097772, 4417572738101674770, 6759370877055270954)",
            "2051PB1X9SFG00000C95VKGW0000001A",
        )],
        facts: &[Fact::SpellsIds],
        bind: id_base32,
        ..Function::PURE
    },
    Function {
        name: "id_bytes",
        doc: "An ID's fields, big-endian.",
        params: &[ID_OR_FIELDS],
        output: || DataType::FixedSizeBinary(byte_len(USUAL_WORDS) as i32),
        returns: "4 bytes, and 8 for each word",
        nulls: "NULL if the ID or any of its fields is.",
        examples: &[("id_bytes(provided_id(1, 2))", "4000000200000000000000010000000000000002")],
        facts: &[Fact::SpellsIds],
        bind: id_bytes,
        ..Function::PURE
    },
    Function {
        name: "id_from_base64",
        doc: "The ID that base64 text stands for.",
        params: &[
            Param::new("text", Kind::Column, "Surrounding space and missing padding are forgiven."),
            SIZE,
        ],
        output: usual_id,
        returns: "ID",
        nulls: "NULL if the value is not an ID of that many words.",
        examples: &[
            ("id_from_base64('QAAAAgAAAAAAAAABAAAAAAAAAAI=')", "{base: 1073741826, i0: 1, i1: 2}"),
            ("id_from_base64('not an ID')", "NULL"),
        ],
        bind: id_from_base64,
        ..Function::PURE
    },
    Function {
        name: "id_from_base32",
        doc: "The ID that Crockford's base32 stands for.",
        params: &[
            Param::new(
                "text",
                Kind::Column,
                "Case, hyphens and surrounding space are ignored; I and L read as 1, O as 0.",
            ),
            SIZE,
        ],
        output: usual_id,
        returns: "ID",
        nulls: "NULL if the value is not an ID of that many words.",
        examples: &[(
            "id_base64(id_from_base32('2051pb1x-9sfg0000-0c95vkgw-0000001a'))",
            "EAobLD1OXwAAAAMSXc4cAAAAACo=",
        )],
        bind: |call| {
            call.expect(0, "text", layout::is_text)?;
            decode_each(call, base32::decode)
        },
        ..Function::PURE
    },
    Function {
        name: "id_from_bytes",
        doc: "The ID that has these bytes.",
        params: &[Param::new("bytes", Kind::Column, "Binary, as `id_bytes` gives it."), SIZE],
        output: usual_id,
        returns: "ID",
        nulls: "NULL if the value is not an ID of that many words.",
        examples: &[(
            "id_from_bytes(id_bytes(provided_id(1, 2)))",
            "{base: 1073741826, i0: 1, i1: 2}",
        )],
        bind: |call| {
            call.expect(0, "binary", layout::is_binary)?;
            decode_each(call, |bytes, id| {
                (bytes.len() == id.len()).then(|| id.copy_from_slice(bytes)).is_some()
            })
        },
        ..Function::PURE
    },
    Function {
        name: "id_size",
        doc: "How many 64-bit words a base64 ID has.",
        params: &[Param::new("text", Kind::Column, "An ID in base64.")],
        output: || DataType::Int32,
        returns: "int32",
        nulls: "NULL if the value is not an ID.",
        examples: &[("id_size('EAobLD1OXwAAAAMSXc4cAAAAACo=')", "2")],
        bind: id_size,
        ..Function::PURE
    },
];

/// The length in bytes of the ID that the arguments make.
fn id_len(call: &Call) -> Result<usize> {
    let words = call.positions(1).len();
    if words == 0 {
        return words_at(call, 0).map(byte_len);
    }
    for position in call.positions(0) {
        call.expect(position, "an integer, as the ID is given field by field", layout::is_integer)?;
    }
    Ok(byte_len(words))
}

/// Text of `width` characters an ID, which `encode` appends a tile at a time. It gets
/// scratch space, at first empty, for the tile's bytes.
#[inline]
fn encode_tiles(
    ids: &Ids,
    width: usize,
    encode: impl Fn(&Ids, Range<usize>, &mut Vec<u8>, &mut Vec<u8>),
) -> Result<ArrayRef> {
    build::appended_ascii(ids.rows(), width, ids.nulls.clone(), |text| {
        let mut scratch = Vec::new();
        tiles(ids.rows()).for_each(|tile| encode(ids, tile, &mut scratch, text));
        Ok(())
    })
}

/// Lets `plan` compute single rows. `encode` gets the ID's bytes, with zeros after them up to
/// `stride`, and `width` bytes to fill.
fn encode_rows(
    plan: Plan,
    stride: usize,
    width: usize,
    encode: impl Fn(&[u8], &mut [u8]) + Send + Sync + 'static,
) -> Plan {
    plan.by_row(move |cells, scratch, emit| {
        column::bytes_of(cells, &mut scratch.bytes)?;
        scratch.bytes.resize(stride, 0);
        scratch.text.resize(width, 0);
        encode(&scratch.bytes, &mut scratch.text);
        emit(&[Cell::Bytes(&scratch.text)]);
        Some(())
    })
}

fn id_base64(call: &Call) -> Result<Plan> {
    let len = id_len(call)?;
    let (codec, of_row) = (Base64::new(len), Base64::new(len));
    let (stride, width) = (codec.stride(), codec.text_len());
    let plan = Plan::new(DataType::Utf8, move |columns, _| in_base64(&Ids::read(columns)?, &codec));
    Ok(encode_rows(plan, stride, width, move |id, text| of_row.encode(id, text)))
}

pub(super) fn in_base64(ids: &Ids, codec: &Base64) -> Result<ArrayRef> {
    let (stride, width) = (codec.stride(), codec.text_len());
    encode_tiles(ids, width, |ids, tile, bytes, text| {
        // Fresh unique IDs mostly differ in their last two bytes alone.
        let Some(last_words) = ids.last_words_if_alike(tile.clone()) else {
            bytes.resize(tile.len() * stride, 0);
            ids.write_bytes(tile.clone(), stride, bytes);
            return codec.encode(bytes, build::grow(text, tile.len() * width));
        };
        bytes.resize(stride, 0);
        ids.write_bytes(tile.start..tile.start + 1, stride, bytes);
        let mut first = [0; _];
        codec.encode(bytes, &mut first);
        base64::repeat_with_tails(first, last_words, text);
    })
}

fn id_base32(call: &Call) -> Result<Plan> {
    let len = id_len(call)?;
    let width = base32::text_len(len);
    let plan = Plan::new(DataType::Utf8, move |columns, _| {
        encode_tiles(&Ids::read(columns)?, width, |ids, tile, bytes, text| {
            let text = build::grow(text, tile.len() * width);
            bytes.resize(tile.len() * len, 0);
            ids.write_bytes(tile, len, bytes);
            // IDs of whole groups of five bytes, as the usual one is, encode as one long value.
            let each = if len.is_multiple_of(5) { bytes.len() } else { len };
            let pairs = bytes.chunks_exact(each).zip(text.chunks_exact_mut(base32::text_len(each)));
            pairs.for_each(|(ids, text)| base32::encode(ids, text));
        })
    });
    Ok(encode_rows(plan, len, width, base32::encode))
}

fn id_bytes(call: &Call) -> Result<Plan> {
    let len = id_len(call)?;
    let plan = Plan::new(DataType::FixedSizeBinary(len as i32), move |columns, rows| {
        let ids = Ids::read(columns)?;
        let mut bytes = vec![0; rows * len];
        ids.write_bytes(0..rows, len, &mut bytes);
        build::fixed_binary(len, bytes, ids.nulls)
    });
    Ok(encode_rows(plan.giving_ids(), len, len, |id, bytes| {
        trail::leave(id);
        bytes.copy_from_slice(id);
    }))
}

fn size(call: &Call) -> Result<usize> {
    Ok(call.int(1, 1..=MAX_WORDS as i64)? as usize)
}

/// IDs whose bytes `decode` writes a tile at a time, `stride` apart, marking the valid ones.
fn decode_tiles(
    words: usize,
    stride: usize,
    decode: impl Fn(&Bytes, Range<usize>, &mut [u8], &mut [bool]) + Send + Sync + 'static,
) -> Plan {
    let fields = column::fields("", words);
    Plan::new(DataType::Struct(fields.clone()), move |columns, rows| {
        let texts = Bytes::new(&columns[0])?;
        let mut ids = IdsFromBytes::new(rows, words);
        let mut valid = vec![true; rows];
        let mut bytes = vec![0; rows.min(TILE) * stride];
        for tile in tiles(rows) {
            let bytes = &mut bytes[..tile.len() * stride];
            decode(&texts, tile.clone(), bytes, &mut valid[tile]);
            ids.extend(bytes, stride);
        }
        ids.into_ids(build::nulls(&valid)).finish(&fields)
    })
}

fn decode_each(call: &Call, decode: fn(&[u8], &mut [u8]) -> bool) -> Result<Plan> {
    let words = size(call)?;
    let len = byte_len(words);
    Ok(decode_tiles(words, len, move |texts, tile, ids, valid| {
        for ((row, id), valid) in tile.zip(ids.chunks_exact_mut(len)).zip(valid) {
            *valid = texts.get(row).is_some_and(|text| decode(text, id));
        }
    }))
}

fn id_from_base64(call: &Call) -> Result<Plan> {
    call.expect(0, "text", layout::is_text)?;
    let words = size(call)?;
    let codec = Base64::new(byte_len(words));
    let (stride, width) = (codec.stride(), codec.text_len());
    let zero = codec.zero();
    Ok(decode_tiles(words, stride, move |texts, tile, ids, valid| {
        let mut packed = texts.packed(tile.clone(), width).map(<[u8]>::to_vec).unwrap_or_default();
        if packed.is_empty() {
            packed.reserve(tile.len() * width);
            for (row, valid) in tile.clone().zip(valid.iter_mut()) {
                let text = texts.get(row).filter(|text| text.len() == width);
                *valid = text.is_some();
                packed.extend_from_slice(text.unwrap_or(&zero));
            }
        }
        if !codec.decode(&mut packed, ids) {
            valid.fill(false);
        }
        // What is not written just as `id_base64` writes it gets a second look, alone.
        if valid.contains(&false) {
            for ((row, id), valid) in tile.zip(ids.chunks_exact_mut(stride)).zip(valid) {
                *valid = *valid
                    || texts.get(row).and_then(|text| codec.decode_one(text, id))
                        == Some(byte_len(words));
            }
        }
    }))
}

fn id_size(call: &Call) -> Result<Plan> {
    call.expect(0, "text", layout::is_text)?;
    let codec = Base64::new(byte_len(MAX_WORDS));
    Ok(Plan::new(DataType::Int32, move |columns, rows| {
        let texts = Bytes::new(&columns[0])?;
        let mut bytes = vec![0; codec.stride()];
        let size = |row| Some(words_in(codec.decode_one(texts.get(row)?, &mut bytes)?)? as i32);
        Ok(Arc::new((0..rows).map(size).collect::<Int32Array>()))
    }))
}
