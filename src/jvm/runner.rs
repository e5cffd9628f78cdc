//! A kernel, and the buffers through which one task's values reach it and come back.

use arrow_schema::{DataType, FieldRef};

use super::read::{self, Record};
use super::write;
use crate::Result;
use crate::function::{Cell, Kernel, Scratch};

pub struct Runner {
    kernel: Kernel,
    types: Vec<DataType>,
    input: Vec<u8>,
    output: Vec<u8>,
    /// Empty between rows: only its space is kept.
    cells: Vec<Cell<'static>>,
    scratch: Scratch,
}

impl Runner {
    pub fn new(kernel: Kernel, columns: &[FieldRef]) -> Self {
        let types = columns.iter().map(|field| field.data_type().clone()).collect();
        let (input, output, cells, scratch) = Default::default();
        Self { kernel, types, input, output, cells, scratch }
    }

    /// Space for Java to put a row of up to `bytes`. It stays in place until the next call of this.
    pub fn room(&mut self, bytes: usize) -> *mut u8 {
        self.input.resize(bytes, 0);
        self.input.as_mut_ptr()
    }

    /// The result for the row that Java has put in the first `bytes` of the room.
    #[inline]
    pub fn compute(&mut self, bytes: usize) -> Result<&mut [u8]> {
        let Self { kernel, types, input, output, cells: spare, scratch } = self;
        let row = Record::row(&input[..bytes], types.len());
        output.clear();
        if let Some(by_row) = &kernel.by_row {
            let mut cells: Vec<Cell> = std::mem::take(spare);
            for (index, data_type) in types.iter().enumerate() {
                match (row.cell(index, data_type), data_type) {
                    (Cell::Bytes(inner), DataType::Struct(fields)) => {
                        let (inner, members) = (Record::row(inner, fields.len()), fields.iter());
                        cells.extend(
                            members.enumerate().map(|(at, one)| inner.cell(at, one.data_type())),
                        );
                    }
                    (cell, _) => cells.push(cell),
                }
            }
            let result_type = kernel.output().data_type();
            let done =
                by_row(&cells, scratch, &mut |cells| write::result(result_type, cells, output));
            cells.clear();
            // This keeps the allocation, and ends the borrow of the row.
            *spare = cells.into_iter().map(|_| Cell::Null).collect();
            if done.is_some() {
                return Ok(output);
            }
        }
        let column = |(index, data_type)| read::column(data_type, &[row.cell(index, data_type)]);
        let columns = types.iter().enumerate().map(column).collect::<Result<Vec<_>>>()?;
        write::results(&kernel.run(&columns, 1)?, output)?;
        Ok(output)
    }

    /// The size of `rows` results of a generator, in 8 bytes, and then those results.
    pub fn generate(&mut self, rows: usize) -> Result<&mut [u8]> {
        self.output.clear();
        self.output.extend_from_slice(&[0; 8]);
        write::results(&self.kernel.run(&[], rows)?, &mut self.output)?;
        let size = self.output.len() as i64 - 8;
        self.output[..8].copy_from_slice(&size.to_le_bytes());
        Ok(&mut self.output)
    }
}
