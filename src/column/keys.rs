//! Digests the rows of several columns, a tile at a time.

use arrow_array::ArrayRef;

use super::{key_text, tiles};
use crate::Result;
use crate::md5::Messages;
use crate::vault::encode;
use crate::vault::profile::Profile;

/// The key of each row, end to end. An error names its column by `labels`.
pub fn digests(columns: &[ArrayRef], labels: &[String], profile: &Profile) -> Result<Vec<u8>> {
    let rows = columns[0].len();
    let mut digests = Vec::with_capacity(rows * profile.digest.byte_len());
    let mut messages = Messages::default();
    for tile in tiles(rows) {
        let render = |(column, label): (&ArrayRef, &String)| {
            let part = column.slice(tile.start, tile.len());
            key_text::render(&part, profile).map_err(|error| error.within(label))
        };
        let texts = columns.iter().zip(labels).map(render).collect::<Result<Vec<_>>>()?;
        for row in 0..tile.len() {
            for text in &texts {
                encode::value(text.get(row), &mut messages);
            }
            messages.end();
            if messages.is_full() {
                profile.digest.drain(&mut messages, &mut digests);
            }
        }
    }
    profile.digest.drain(&mut messages, &mut digests);
    Ok(digests)
}
