//! Kernels, and the buffers through which one task's values reach them and come back.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::TimestampMicrosecondType;
use arrow_array::{ArrayRef, BinaryArray, StructArray};
use arrow_buffer::{Buffer, OffsetBuffer};
use arrow_schema::DataType;
use rowstamp::Result;
use rowstamp::internal::catalog::{Cell, Kernel, Scratch};
use serde::Deserialize;

use crate::read::{self, Record};
use crate::{vectors, write};

/// Where the inputs lie in a batch. A single row has just the inputs, in order.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Layout {
    /// How many fields a row has.
    fields: usize,
    /// Each input's field, or none for one that comes as a vector.
    places: Vec<Option<usize>>,
}

/// A job's calls. Its *values* are its inputs, and then each step's result.
pub struct Bound {
    pub steps: Vec<Step>,
    /// Each value's type, as it would be read from Spark.
    pub types: Vec<DataType>,
    /// The values that Spark gets. For a single row that is always the last.
    pub outputs: Vec<usize>,
}

pub struct Step {
    pub kernel: Kernel,
    /// The earlier values that it takes.
    pub columns: Vec<usize>,
}

type Bind = Box<dyn FnOnce() -> Result<Bound>>;

pub struct Runner {
    bound: Bound,
    /// Binds the same calls to raw text, at the first string that is not UTF-8.
    bind_raw: Option<Bind>,
    layout: Layout,
    input: Vec<u8>,
    /// Each step's result for a single row. The first also holds those of a batch.
    results: Vec<Vec<u8>>,
    /// The last batch's results, which Java copies before its next call.
    lent: Vec<Buffer>,
    /// Empty between rows: only its space is kept.
    cells: Vec<Cell<'static>>,
    scratch: Scratch,
}

impl Runner {
    pub fn new(bound: Bound, layout: Layout, bind_raw: Bind) -> Self {
        let (input, cells, scratch) = Default::default();
        let results = vec![Vec::new(); bound.steps.len()];
        Self {
            bound,
            bind_raw: Some(bind_raw),
            layout,
            input,
            results,
            lent: Vec::new(),
            cells,
            scratch,
        }
    }

    /// Space for Java to put rows of up to `bytes`. It stays in place until the next call of this.
    pub fn room(&mut self, bytes: usize) -> *mut u8 {
        self.input.resize(bytes, 0);
        self.input.as_mut_ptr()
    }

    /// The result for the row that Java has put in the first `bytes` of the room.
    #[inline]
    pub fn compute(&mut self, bytes: usize) -> Result<&mut [u8]> {
        for step in 0..self.results.len() {
            if self.by_row(step, bytes).is_none() {
                self.by_arrays(step, bytes)?;
            }
        }
        Ok(self.results.last_mut().expect("a job has a call"))
    }

    #[inline(always)]
    fn by_row(&mut self, step: usize, bytes: usize) -> Option<()> {
        let Self { bound, layout, input, results, cells: spare, scratch, .. } = self;
        let Step { kernel, columns } = &bound.steps[step];
        let by_row = kernel.by_row.as_ref()?;
        let (earlier, [result, ..]) = results.split_at_mut(step) else { return None };
        let mut cells: Vec<Cell> = std::mem::take(spare);
        for &value in columns {
            let data_type = &bound.types[value];
            match (cell(&input[..bytes], layout, earlier, value, data_type), data_type) {
                (Cell::Bytes(inner), DataType::Struct(fields)) => {
                    let (inner, members) = (Record::row(inner, fields.len()), fields.iter());
                    cells.extend(
                        members.enumerate().map(|(at, one)| inner.cell(at, one.data_type())),
                    );
                }
                (cell, _) => cells.push(cell),
            }
        }
        result.clear();
        let result_type = kernel.output().data_type();
        let done = by_row(&cells, scratch, &mut |cells| write::result(result_type, cells, result));
        cells.clear();
        // This keeps the allocation, and ends the borrow of the row.
        *spare = cells.into_iter().map(|_| Cell::Null).collect();
        done
    }

    fn by_arrays(&mut self, step: usize, bytes: usize) -> Result<()> {
        let columns = self.read(|Self { bound, layout, input, results, .. }| {
            let column = |&value: &usize| {
                let data_type = &bound.types[value];
                read::column(data_type, &[cell(&input[..bytes], layout, results, value, data_type)])
            };
            bound.steps[step].columns.iter().map(column).collect()
        })?;
        self.results[step].clear();
        write::each(&self.bound.steps[step].kernel.run(&columns, 1)?, &mut self.results[step])
    }

    /// Three numbers of 8 bytes for each output: the address and the length of its `rows` results,
    /// and the size that all of those have, or -1. The first `bytes` of the room have the vectors,
    /// and then the rows, each after its size in 8 bytes. A generator needs neither.
    pub fn compute_all(&mut self, bytes: usize, rows: usize) -> Result<&mut [u8]> {
        self.lent.clear();
        let mut values = self.read(|runner| runner.inputs(bytes, rows))?;
        let Bound { steps, types, outputs } = &self.bound;
        for Step { kernel, columns } in steps {
            let column = |&value: &usize| as_spark_has_it(&values[value], &types[value]);
            let columns: Vec<_> = columns.iter().map(column).collect();
            values.push(kernel.run(&columns, rows)?);
        }
        let out = &mut self.results[0];
        out.clear();
        for &value in outputs {
            let (size, results) = write::many(&values[value])?;
            let numbers = [results.as_ptr() as i64, results.len() as i64, size];
            out.extend_from_slice(numbers.map(i64::to_le_bytes).as_flattened());
            self.lent.push(results);
        }
        Ok(out)
    }

    fn inputs(&self, bytes: usize, rows: usize) -> Result<Vec<ArrayRef>> {
        let inputs = || self.layout.places.iter().zip(&self.bound.types);
        let mut rest = &self.input[..bytes];
        let vectors = inputs().filter(|(place, _)| place.is_none());
        let vectors = vectors.map(|(_, data_type)| vectors::take(&mut rest, data_type, rows));
        let mut vectors = vectors.collect::<Result<Vec<_>>>()?.into_iter();
        let mut records = Vec::with_capacity(rows.min(rest.len()));
        while let Some((size, onward)) = rest.split_first_chunk() {
            let (row, next) = onward.split_at(u64::from_le_bytes(*size) as usize);
            records.push(Record::row(row, self.layout.fields));
            rest = next;
        }
        let mut cells = Vec::with_capacity(records.len());
        let column = |(place, data_type): (&Option<usize>, _)| {
            let Some(place) = *place else { return Ok(vectors.next().expect("it was read")) };
            cells.clear();
            cells.extend(records.iter().map(|row| row.cell(place, data_type)));
            read::column(data_type, &cells)
        };
        inputs().map(column).collect()
    }

    /// Spark's strings need not be UTF-8. After one that is not, the task reads all as raw text,
    /// which has the same results but takes longer.
    fn read(&mut self, columns: impl Fn(&Self) -> Result<Vec<ArrayRef>>) -> Result<Vec<ArrayRef>> {
        columns(self).or_else(|fault| {
            self.bound = self.bind_raw.take().ok_or(fault)?()?;
            columns(self)
        })
    }
}

/// One of a single row's values: a field of the row, or one of the results so far.
#[inline(always)]
fn cell<'a>(
    row: &'a [u8],
    layout: &Layout,
    results: &'a [Vec<u8>],
    value: usize,
    data_type: &DataType,
) -> Cell<'a> {
    match value.checked_sub(layout.places.len()) {
        None => Record::row(row, layout.places.len()).cell(value, data_type),
        Some(step) => read::result(&results[step], data_type),
    }
}

/// A result as it would be after a trip to Spark, which has no binary of a fixed size, for one.
fn as_spark_has_it(array: &ArrayRef, wanted: &DataType) -> ArrayRef {
    match wanted {
        _ if array.data_type() == wanted => Arc::clone(array),
        DataType::Struct(fields) => {
            let members = array.as_struct().columns().iter().zip(fields);
            let members = members.map(|(one, field)| as_spark_has_it(one, field.data_type()));
            Arc::new(StructArray::new(fields.clone(), members.collect(), array.nulls().cloned()))
        }
        DataType::Timestamp(..) => {
            let times = array.as_primitive::<TimestampMicrosecondType>().clone();
            Arc::new(times.with_data_type(wanted.clone()))
        }
        _ => {
            let (size, bytes, nulls) = array.as_fixed_size_binary().clone().into_parts();
            let offsets = OffsetBuffer::from_repeated_length(size as usize, array.len());
            Arc::new(BinaryArray::new(offsets, bytes, nulls))
        }
    }
}
