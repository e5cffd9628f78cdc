//! Digests the rows of several columns, a tile at a time.

use arrow_array::{Array, ArrayRef};
use arrow_buffer::{BooleanBufferBuilder, NullBuffer};

use super::pieces::Pieces;
use super::{Bytes, TILE, key_text};
use crate::md5::{Messages, Slots, Tier};
use crate::vault::digest::Digest;
use crate::vault::encode::{self, Name};
use crate::vault::join::{Blank, Join};
use crate::vault::profile::Profile;
use crate::{Result, cpu};

/// One of the columns of a key.
pub struct Part {
    /// Its place among the kernel's columns.
    pub column: usize,
    /// How errors name it.
    pub label: String,
    /// Its name, in a hashdiff.
    pub name: Option<Name>,
}

/// The key of each row, end to end, and which of them are NULL.
pub fn digests(
    columns: &[ArrayRef],
    parts: &[Part],
    profile: &Profile,
) -> Result<(Vec<u8>, Option<NullBuffer>)> {
    let rows = Rows { columns, parts, digest: profile.digest };
    let render = |array: &dyn Array| key_text::render(array, profile.texts);
    let digests = match &profile.join {
        Some(join) => return joined(&rows, join, render),
        None if parts[0].name.is_some() => rows.digests(render, |texts, row, message| {
            for (text, part) in texts.iter().zip(parts) {
                if let (Some(name), text @ Some(_)) = (&part.name, text.get(row)) {
                    name.write(message);
                    encode::piece(text, message);
                }
            }
            Ok(())
        }),
        None => rows.digests_with(render, short_keys, |texts, row, message| {
            for text in texts {
                encode::piece(text.get(row), message);
            }
            Ok(())
        }),
    };
    Ok((digests?, None))
}

/// Appends the MD5 keys of a tile's rows until some are too long for a slot, and gives their count.
fn short_keys(texts: &[Pieces], rows: usize, digests: &mut Vec<u8>) -> usize {
    let mut slots = Slots::default();
    for first in (0..rows).step_by(Slots::COUNT) {
        let count = Slots::COUNT.min(rows - first);
        for &text in texts {
            let rows = slots.first(count).iter_mut().zip(first..);
            cpu::widest(
                #[inline(always)]
                move || {
                    for (slot, row) in rows {
                        encode::in_slot(text.get(row), slot);
                    }
                },
            );
        }
        if !slots.drain(count, Tier::best(), digests) {
            return first;
        }
    }
    rows
}

fn joined(
    rows: &Rows,
    join: &Join,
    render: impl Fn(&dyn Array) -> Result<Bytes>,
) -> Result<(Vec<u8>, Option<NullBuffer>)> {
    let (mut hashed, mut scratch) = (BooleanBufferBuilder::new(rows.columns[0].len()), Vec::new());
    let mut digests = rows.digests(render, |texts, row, message| {
        hashed.append(!join.row(texts.iter().map(|text| text.get(row)), message, &mut scratch)?);
        Ok(())
    })?;
    let (hashed, width) = (hashed.finish(), rows.digest.byte_len());
    for row in (!&hashed).set_indices() {
        digests[row * width..][..width].fill(0);
    }
    let is_nullable = matches!(join.blank, Blank::NullIfValueIs | Blank::NullIfText(_));
    let nulls = Some(NullBuffer::new(hashed)).filter(|nulls| is_nullable && nulls.null_count() > 0);
    Ok((digests, nulls))
}

pub struct Rows<'a> {
    pub columns: &'a [ArrayRef],
    pub parts: &'a [Part],
    pub digest: Digest,
}

impl Rows<'_> {
    /// `render` gives the bytes of a column's tile, and `write` makes a row's message of them.
    #[inline]
    pub fn digests(
        &self,
        render: impl Fn(&dyn Array) -> Result<Bytes>,
        write: impl FnMut(&[Pieces], usize, &mut Messages) -> Result<()>,
    ) -> Result<Vec<u8>> {
        self.digests_with(render, |_, _, _| 0, write)
    }

    /// Under MD5, `short_cut` may first digest some of a tile's leading rows, and say how many.
    #[inline]
    fn digests_with(
        &self,
        render: impl Fn(&dyn Array) -> Result<Bytes>,
        short_cut: impl Fn(&[Pieces], usize, &mut Vec<u8>) -> usize,
        mut write: impl FnMut(&[Pieces], usize, &mut Messages) -> Result<()>,
    ) -> Result<Vec<u8>> {
        let rows = self.columns[0].len();
        let mut digests = Vec::with_capacity(rows * self.digest.byte_len());
        let mut messages = Messages::default();
        // The texts of a wide table's tile must fit the cache together.
        let step =
            (8 * TILE / self.parts.len()).clamp(TILE / 4, TILE).next_multiple_of(Slots::COUNT);
        for start in (0..rows).step_by(step) {
            let tile = start..rows.min(start + step);
            let render = |part: &Part| {
                let slice = self.columns[part.column].slice(tile.start, tile.len());
                render(&slice).map_err(|error| error.within(&part.label))
            };
            let texts = self.parts.iter().map(render).collect::<Result<Vec<_>>>()?;
            let texts: Vec<Pieces> = texts.iter().map(Pieces::new).collect();
            let done = match self.digest == Digest::Md5 {
                true => short_cut(&texts, tile.len(), &mut digests),
                false => 0,
            };
            for row in done..tile.len() {
                write(&texts, row, &mut messages)?;
                messages.end();
                if messages.is_full() {
                    self.digest.drain(&mut messages, &mut digests);
                }
            }
            self.digest.drain(&mut messages, &mut digests);
        }
        Ok(digests)
    }
}
