//! Any bytes as a sequence's file: it is refused, or it reads as a name and a sound state.
#![no_main]

use std::cell::RefCell;

use rowstamp::store::embedded::{SEQUENCE, decode};
use rowstamp_fuzz::{Memory, allow, record_file};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let file = RefCell::new(record_file(data, &SEQUENCE.magic, 24 + 8 * 20));
    let Ok(record) = SEQUENCE.open(&Memory(&file), [0; 20]) else { return };
    if let Some((name, sequence)) = allow(decode(&record.values)).flatten() {
        assert!(!name.as_str().is_empty());
        assert!(sequence.next_id().is_none_or(|id| id >= record.values[0] as i64));
    }
});
