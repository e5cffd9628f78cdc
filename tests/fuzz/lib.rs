//! What the targets share: calls through the catalogue, and a disk in memory.

use std::cell::RefCell;
use std::io;
use std::sync::Arc;

use arrow_array::ArrayRef;
use arrow_schema::Field;
use rowstamp::disk::{Disk, Medium};
use rowstamp::function::{Argument, Function, Kernel, Kind, Literal, Options, Volatility};
use rowstamp::{ErrorKind, Result};

/// Any error is a fair answer to bad input, except one that reports a bug.
pub fn allow<T>(result: Result<T>) -> Option<T> {
    result.inspect_err(|error| assert_ne!(error.kind(), ErrorKind::Internal, "{error}")).ok()
}

/// Binds `function` with `column` for each of its columns, and `literal`'s answer for the rest.
pub fn bind(
    function: &'static Function,
    column: &ArrayRef,
    mut literal: impl FnMut(Kind) -> Literal,
) -> Option<(Kernel, usize)> {
    let field = Argument::Column(Arc::new(Field::new("", column.data_type().clone(), true)));
    let mut arguments = Vec::new();
    for param in function.params {
        match param.kind {
            Kind::Column | Kind::Columns => arguments.push(field.clone()),
            Kind::NamedColumns => {
                arguments.extend([Argument::Literal(literal(param.kind)), field.clone()]);
            }
            Kind::Keyword(..) => {}
            kind => arguments.push(Argument::Literal(literal(kind))),
        }
    }
    let columns = arguments.iter().filter(|argument| **argument == field).count();
    Some((allow(function.bind(&arguments, &Options::default()))?, columns))
}

/// Runs a call too, unless it is a generator's, which would reach a ledger or a store.
pub fn call(
    function: &'static Function,
    column: &ArrayRef,
    literal: impl FnMut(Kind) -> Literal,
) -> Option<ArrayRef> {
    let (kernel, columns) = bind(function, column, literal)?;
    if function.volatility != Volatility::Pure {
        return None;
    }
    let made = allow(kernel.run(&vec![Arc::clone(column); columns], column.len()))?;
    assert_eq!((made.len(), made.data_type()), (column.len(), kernel.output().data_type()));
    made.to_data().validate_full().expect("a result is valid Arrow");
    Some(made)
}

/// A record file of two copies, each `len` bytes long, from the fuzzer's bytes.
///
/// A fuzzer cannot guess a checksum, so the first byte says which copies get a right one.
pub fn record_file(data: &[u8], magic: &[u8; 8], len: usize) -> Vec<u8> {
    let Some((flags, data)) = data.split_first() else { return Vec::new() };
    let mut file = Vec::new();
    for (index, bytes) in data.chunks(len).take(2).enumerate() {
        file.resize(4096 * index, 0);
        let mut copy = bytes.to_vec();
        if flags >> index & 1 == 1 {
            copy.resize(len - 4, 0);
            copy[..12].copy_from_slice(&[&magic[..], &1_u32.to_be_bytes()].concat());
            copy.extend(crc32fast::hash(&copy).to_be_bytes());
        }
        file.extend(copy);
    }
    file
}

#[derive(Clone, Copy)]
pub struct Memory<'a>(pub &'a RefCell<Vec<u8>>);

impl Disk for Memory<'_> {
    type Locked = Self;

    fn lock(&self, _: impl FnOnce() -> Vec<u8>) -> io::Result<Self> {
        Ok(*self)
    }

    fn name(&self) -> String {
        "memory".into()
    }
}

impl Medium for Memory<'_> {
    fn read(&mut self, limit: usize) -> io::Result<Vec<u8>> {
        let file = self.0.borrow();
        Ok(file[..limit.min(file.len())].to_vec())
    }

    fn write(&mut self, offset: usize, bytes: &[u8]) -> io::Result<()> {
        let mut file = self.0.borrow_mut();
        let len = file.len().max(offset + bytes.len());
        file.resize(len, 0);
        file[offset..][..bytes.len()].copy_from_slice(bytes);
        Ok(())
    }

    fn sync(&mut self) -> io::Result<()> {
        Ok(())
    }
}
