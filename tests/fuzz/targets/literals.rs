//! Any text as the literals of any function: profiles, prefixes, presets, names and node lists.
#![no_main]

use std::sync::Arc;

use arrow_array::{ArrayRef, Float64Array, Int64Array, StringArray};
use rowstamp::function::{Function, Kind, Literal};
use rowstamp::functions;
use rowstamp_fuzz::call;

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let all: Vec<&Function> = functions::all().collect();
    let Some((&[which, number], data)) = data.split_first_chunk() else { return };
    let Ok(text) = str::from_utf8(data) else { return };
    let columns: [ArrayRef; 3] = [
        Arc::new(StringArray::from(vec![Some(" aß\\\"-"), Some(""), None])),
        Arc::new(Int64Array::from(vec![0, i64::MAX, i64::MIN])),
        Arc::new(Float64Array::from(vec![-0.0, 1.5, 89.9])),
    ];
    for column in columns {
        let mut texts = text.split('\n');
        call(all[usize::from(which) % all.len()], &column, |kind| match kind {
            Kind::Int(_) => Literal::Int((number as i8).into()),
            Kind::TextList => {
                Literal::List(texts.by_ref().map(|text| Literal::Text(text.into())).collect())
            }
            _ => texts.next().map_or(Literal::Null, |text| Literal::Text(text.into())),
        });
    }
});
