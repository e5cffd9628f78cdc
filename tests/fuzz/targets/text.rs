//! Any text or bytes, as the column of any function; then its result, as every function's.
#![no_main]

use std::sync::Arc;

use arrow_array::{ArrayRef, BinaryArray, StringArray};
use rowstamp::function::{Function, Kind, Literal, Need};
use rowstamp::functions;
use rowstamp_fuzz::call;

fn usual(kind: Kind) -> Literal {
    match kind {
        Kind::Text(Need::Required) | Kind::NamedColumns => Literal::Text("default".into()),
        Kind::Int(Need::Required) => Literal::Int(2),
        Kind::TextList => Literal::List(vec![Literal::Text("a".into())]),
        _ => Literal::Null,
    }
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let all: Vec<&Function> = functions::all().collect();
    let Some((&[first, second, size], data)) = data.split_first_chunk() else { return };
    let pick = |byte: u8| all[usize::from(byte) % all.len()];
    let sized = |kind| match (kind, size % 16) {
        (Kind::Int(_), size @ 1..) => Literal::Int(size.into()),
        _ => usual(kind),
    };
    let rows = || data.split(|&byte| byte == 0xff);
    let text: StringArray = rows().map(|row| str::from_utf8(row).ok()).collect();
    let columns: [ArrayRef; 2] = [Arc::new(text), Arc::new(BinaryArray::from_iter_values(rows()))];
    for column in columns {
        if let Some(made) = call(pick(first), &column, sized) {
            call(pick(second), &made, usual);
        }
    }
});
