//! Any bytes as a ledger: it is refused, or it never leases a tick twice.
#![no_main]

use std::cell::RefCell;

use rowstamp::ledger::{Lease, Ledger, Tick};
use rowstamp::node::Node;
use rowstamp_fuzz::{Memory, allow, record_file};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some((&[a, b, c, d, e, count], data)) = data.split_first_chunk() else { return };
    let now = Tick::from_bits(u64::from_be_bytes([0, 0, a, b, c, d, e, 0]));
    let file = RefCell::new(record_file(data, b"RSLEDGER", 48));
    let ledger = Ledger::new(Node::from_bits(0x0a1b_2c3d_4e5f), Memory(&file));
    let mut last = allow(ledger.last_tick()).flatten();
    for _ in 0..3 {
        let lease = allow(ledger.lease(&Lease::default(), now, 1 + u64::from(count)));
        for tick in lease.into_iter().flatten() {
            assert!(last < Some(tick) && now <= tick);
            last = Some(tick);
        }
    }
});
