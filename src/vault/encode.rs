//! The default key bytes: `~` for NULL, else a text's length, a colon and the text.

use crate::md5::Messages;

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
