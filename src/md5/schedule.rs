//! Keeps the lanes busy with messages of any lengths.

use super::rounds::{INITIAL, MAX_LANES, States, Vector, compress};
use super::{BLOCK, Messages, blocks_for};

/// What a lane has left to do.
#[derive(Clone, Copy, Default)]
struct Job {
    message: usize,
    next_block: usize,
    blocks_left: usize,
}

/// Digests every message, `GROUPS × V::LANES` at a time.
#[inline(always)]
pub fn digest<V: Vector, const GROUPS: usize>(messages: &Messages, digests: &mut [[u8; 16]]) {
    let lanes = GROUPS * V::LANES;
    let blocks = messages.bytes.as_chunks::<BLOCK>().0;
    let mut states: States = [[0; MAX_LANES]; 4];

    // Short keys are one block each, and need none of the bookkeeping below.
    let mut done = 0;
    while let Some(&(start, len)) = messages.ended.get(done + lanes - 1)
        && start / BLOCK + blocks_for(len) == done + lanes
    {
        for word in 0..4 {
            states[word][..lanes].fill(INITIAL[word]);
        }
        let own = &blocks[done..done + lanes];
        compress::<V, GROUPS>(&mut states, |lane| &own[lane]);
        for (lane, digest) in digests[done..done + lanes].iter_mut().enumerate() {
            *digest = digest_in(&states, lane);
        }
        done += lanes;
    }

    // A lane takes the next message as soon as its own ends, so a long one stalls no other.
    let mut waiting = messages.ended.iter().enumerate().skip(done);
    let mut jobs = [Job::default(); MAX_LANES];
    let jobs = &mut jobs[..lanes];
    loop {
        for (lane, job) in jobs.iter_mut().enumerate() {
            if job.blocks_left == 0
                && let Some((message, &(start, len))) = waiting.next()
            {
                *job = Job { message, next_block: start / BLOCK, blocks_left: blocks_for(len) };
                for word in 0..4 {
                    states[word][lane] = INITIAL[word];
                }
            }
        }
        let busy = || jobs.iter().map(|job| job.blocks_left).filter(|&left| left > 0);
        // A whole vector costs about as much as two or three lone messages.
        if busy().count() <= 2.min(lanes - 1) {
            break;
        }
        let stretch = busy().min().unwrap_or(0);
        for offset in 0..stretch {
            // An idle lane mixes in any block at all, and no one reads its state.
            let at = |job: &Job| if job.blocks_left > 0 { job.next_block + offset } else { 0 };
            compress::<V, GROUPS>(&mut states, |lane| &blocks[at(&jobs[lane])]);
        }
        for (lane, job) in jobs.iter_mut().enumerate().filter(|(_, job)| job.blocks_left > 0) {
            job.next_block += stretch;
            job.blocks_left -= stretch;
            if job.blocks_left == 0 {
                digests[job.message] = digest_in(&states, lane);
            }
        }
    }
    for (lane, job) in jobs.iter().enumerate().filter(|(_, job)| job.blocks_left > 0) {
        let rest = &blocks[job.next_block..][..job.blocks_left];
        digests[job.message] = finish_alone(states.map(|word| word[lane]), rest);
    }
}

#[inline(never)]
fn finish_alone(state: [u32; 4], blocks: &[[u8; BLOCK]]) -> [u8; 16] {
    let mut states = state.map(|word| [word; MAX_LANES]);
    for block in blocks {
        compress::<u32, 1>(&mut states, |_| block);
    }
    digest_in(&states, 0)
}

#[inline(always)]
fn digest_in(states: &States, lane: usize) -> [u8; 16] {
    let mut digest = [0; 16];
    for (bytes, word) in digest.as_chunks_mut::<4>().0.iter_mut().zip(states) {
        *bytes = word[lane].to_le_bytes();
    }
    digest
}
