//! The default key bytes: `~` for NULL, else a text's length, a colon and the text.

use std::ops::Range;

use super::piece::SHORT;
use super::pieces::{APART, NULL, Pieces, Plain, Size, TINY, Window, Windows};
use crate::digest::lanes::{Messages, Slots};
use crate::os::cpu;

/// Somewhere to put key bytes.
pub trait Sink {
    fn put(&mut self, bytes: &[u8]);
}

impl Sink for Messages {
    #[inline(always)]
    fn put(&mut self, bytes: &[u8]) {
        self.write(bytes);
    }
}

impl Sink for Vec<u8> {
    #[inline(always)]
    fn put(&mut self, bytes: &[u8]) {
        self.extend_from_slice(bytes);
    }
}

#[inline(always)]
pub fn value(text: Option<&[u8]>, sink: &mut impl Sink) {
    let Some(text) = text else { return sink.put(b"~") };
    match text.len() {
        len @ 0..10 => sink.put(&[b'0' + len as u8, b':']),
        len @ 10..100 => sink.put(&[b'0' + len as u8 / 10, b'0' + len as u8 % 10, b':']),
        len => {
            sink.put(itoa::Buffer::new().format(len).as_bytes());
            sink.put(b":");
        }
    }
    sink.put(text);
}

/// A column's part of a key. In a hashdiff it has a name, and is left out if it is NULL.
#[inline(always)]
pub fn named(name: Option<&Name>, text: Option<&[u8]>, sink: &mut impl Sink) {
    match (name, text) {
        (Some(_), None) => return,
        (Some(name), _) => sink.put(&name.padded[..name.len]),
        (None, _) => {}
    }
    value(text, sink);
}

/// Like `named`, for a row in each slot.
pub fn column(texts: &Pieces, rows: Range<usize>, name: Option<&Name>, slots: &mut Slots) {
    cpu::widest(
        #[inline(always)]
        || match texts.size {
            Size::Tiny => in_windows::<TINY>(texts, rows, name, slots),
            Size::Short => in_windows::<SHORT>(texts, rows, name, slots),
            Size::Long => in_windows::<{ 2 * SHORT }>(texts, rows, name, slots),
        },
    );
}

/// Copies a text of up to `N` bytes with no branch on its length, or on whether it is NULL, which
/// the CPU could not predict.
#[inline(always)]
fn in_windows<const N: usize>(
    texts: &Pieces,
    rows: Range<usize>,
    name: Option<&Name>,
    slots: &mut Slots,
) {
    let is_done = match texts.plain::<N>(rows.clone()) {
        Some(Plain::Small(windows)) => append(windows, name, slots),
        Some(Plain::Large(windows)) => append(windows, name, slots),
        None => false,
    };
    if is_done {
        return;
    }
    let mut found = Windows::<N>::NONE;
    texts.windows(rows.clone(), &mut found);
    let windows = found.bytes.iter().copied().zip(found.lens[..rows.len()].iter().copied());
    if !append(windows, name, slots) {
        found.lens[..rows.len()].fill(APART);
    }
    if found.lens[..rows.len()].iter().fold(false, |any, &len| any | (len == APART)) {
        for (slot, row) in rows.enumerate().filter(|&(slot, _)| found.lens[slot] == APART) {
            let text = texts.get(row).map(|text| text.bytes());
            slots.append_to(slot, |room| as_much_as_fits(name, text, room));
        }
    }
}

/// Appends the name and each window's text, unless the name is too long for that.
#[inline(always)]
fn append<'a, const N: usize>(
    windows: impl Iterator<Item = Window<'a, N>> + Clone,
    name: Option<&Name>,
    slots: &mut Slots,
) -> bool {
    match name {
        None => after::<0, N>(windows, &[], 0, slots),
        Some(&Name { ref padded, len: len @ ..=TINY }) => {
            after::<TINY, N>(windows, padded, len, slots)
        }
        Some(&Name { ref padded, len: len @ ..=SHORT }) => {
            after::<SHORT, N>(windows, padded, len, slots)
        }
        Some(_) => return false,
    }
    true
}

/// Appends the first `at` bytes of `name`, which are at most `NAME`, and then each window's text.
#[inline(always)]
fn after<'a, const NAME: usize, const N: usize>(
    windows: impl Iterator<Item = Window<'a, N>> + Clone,
    name: &[u8],
    at: usize,
    slots: &mut Slots,
) {
    let name: [u8; NAME] = *name.first_chunk().expect("a name is padded");
    let measure = |(_, len): Window<N>| {
        let text = at as u32 + 2 + u32::from(len >= 10);
        let size = match len {
            NULL if NAME == 0 => 1,
            APART.. => 0,
            _ => text + u32::from(len),
        };
        [text, size]
    };
    slots.append(windows, measure, |(window, len), part, room| {
        if part == 0 {
            room[..NAME].copy_from_slice(&name);
            room[at..][..4].copy_from_slice(&HEADS[usize::from(len)]);
        } else {
            room[..N].copy_from_slice(window);
        }
    });
}

fn as_much_as_fits(name: Option<&Name>, text: Option<&[u8]>, room: &mut [u8]) -> usize {
    struct Filling<'a>(&'a mut [u8], usize);
    impl Sink for Filling<'_> {
        fn put(&mut self, bytes: &[u8]) {
            if let Some(room) = self.0.get_mut(self.1..self.1 + bytes.len()) {
                room.copy_from_slice(bytes);
            }
            self.1 += bytes.len();
        }
    }
    let mut filling = Filling(room, 0);
    named(name, text, &mut filling);
    filling.1
}

/// What comes before a text, by its window's length.
static HEADS: [[u8; 4]; 256] = {
    let (mut heads, mut len) = ([[0; 4]; _], 0);
    while len <= 2 * SHORT as u8 {
        let (tens, ones) = (b'0' + len / 10, b'0' + len % 10);
        heads[len as usize] = if len < 10 { [ones, b':', 0, 0] } else { [tens, ones, b':', 0] };
        len += 1;
    }
    heads[NULL as usize] = *b"~   ";
    heads
};

/// The key bytes of a column's name in a hashdiff.
pub struct Name {
    padded: Vec<u8>,
    len: usize,
}

impl Name {
    pub fn new(name: &str) -> Self {
        let mut padded = Vec::new();
        value(Some(name.to_ascii_lowercase().as_bytes()), &mut padded);
        let len = padded.len();
        padded.resize(len.max(SHORT), 0);
        Self { padded, len }
    }
}
