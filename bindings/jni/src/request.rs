//! What the jar asks while Spark plans a query, and the jobs that it runs, as JSON.

use std::collections::BTreeMap;
use std::sync::Arc;

use arrow_schema::FieldRef;
use rowstamp::internal::catalog::context::STORE;
use rowstamp::internal::catalog::{
    Argument, Fact, Function, Kernel, Literal, Volatility, Written, list,
};
use rowstamp::internal::error::error;
use rowstamp::internal::placement::{Driver, Placement, Task};
use rowstamp::internal::row_id::column;
use rowstamp::internal::row_id::id_type::USUAL_WORDS;
use rowstamp::{Error, Result};
use serde::Deserialize;
use serde_json::Value;

use crate::runner::{Bound, Layout, Runner, Step};
use crate::types;

#[derive(Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
enum Question {
    Version {},
    /// For each function, the fields that `Entry.java` reads.
    Catalogue {},
    /// What the first `count` arguments are: `literal`, `column`, or `id` for a column in whose
    /// place SQL may give a prefix.
    Roles {
        function: String,
        count: usize,
    },
    /// Refuses a call that is written wrongly. Each argument is `text`, `constant` or `column`.
    Written {
        function: String,
        arguments: Vec<String>,
    },
    /// The names of an ID's fields.
    Fields {
        prefix: String,
    },
    /// The text of a call's placement. `adopted` is the one that Python left for SQL.
    Place {
        function: String,
        application: String,
        master: String,
        settings: BTreeMap<String, String>,
        adopted: Option<String>,
    },
    /// The type of a job's last result, if its arguments are right, and whether that call has a
    /// quick way to compute a single row.
    Type(Job),
}

/// Calls that are computed together. Their *values* are the inputs, and then each call's result.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Job {
    /// Their names and Spark types.
    inputs: Vec<(String, Value)>,
    /// Each with the earlier values that are its columns.
    calls: Vec<(Call, Vec<usize>)>,
    /// The values that Spark gets.
    outputs: Vec<usize>,
    /// The session's time zone.
    zone: String,
    task: Option<Task>,
    layout: Layout,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Call {
    function: String,
    /// Literals, and `{}` for each column.
    arguments: Vec<Value>,
    options: BTreeMap<String, Value>,
    placement: Option<String>,
}

fn parsed<'a, T: Deserialize<'a>>(text: &'a str) -> Result<T> {
    // The cause is left out, as it may quote a password.
    serde_json::from_str(text).map_err(|cause| {
        let column = cause.column();
        error!(Argument, "the call is malformed at byte {column}; is its text valid Unicode?")
    })
}

pub fn answer(question: &str) -> Result<Vec<String>> {
    Ok(match parsed(question)? {
        Question::Version {} => vec![env!("CARGO_PKG_VERSION").into()],
        Question::Catalogue {} => {
            list::all().map(entry).collect::<Result<Vec<_>>>()?.into_flattened()
        }
        Question::Roles { function, count } => {
            let function = list::find(&function)?;
            let role = |position| match function.takes_literal(position) {
                true => "literal",
                false if function.facts.contains(&Fact::TakesPrefixes) => "id",
                false => "column",
            };
            (0..count).map(role).map(Into::into).collect()
        }
        Question::Written { function, arguments } => {
            let written = |at: usize| Ok(Written::named(&arguments[at]));
            list::find(&function)?.check_written(arguments.len(), written)?;
            Vec::new()
        }
        Question::Fields { prefix } => {
            column::fields(&prefix, USUAL_WORDS).iter().map(|field| field.name().clone()).collect()
        }
        Question::Place { function, application, master, settings, adopted } => {
            let driver = Driver::new(&application, Some(&master), &settings)?;
            let placement = match adopted {
                Some(text) => driver.adopt(Placement::parse(&text)?),
                None => driver.place(&[list::find(&function)?], None)?,
            };
            vec![placement.text()]
        }
        Question::Type(job) => {
            let last = job.bind(Arc::clone)?.steps.pop().expect("a job has a call").kernel;
            vec![
                types::of_arrow(last.output().data_type())?.to_string(),
                last.by_row.is_some().to_string(),
            ]
        }
    })
}

pub fn open(job: &str) -> Result<Runner> {
    let job: Job = parsed(job)?;
    let (bound, layout) = (job.bind(Arc::clone)?, job.layout.clone());
    Ok(Runner::new(bound, layout, Box::new(move || job.bind(types::with_raw_text))))
}

fn entry(function: &Function) -> Result<[String; 10]> {
    let params = || function.positional().iter();
    let arguments = params().map(|param| format!("      * {} - {}\n", param.name, param.doc));
    let example = |(sql, result): &(_, _)| format!("      > SELECT {sql};\n       {result}\n");
    Ok([
        function.name.into(),
        (function.volatility == Volatility::Generator).to_string(),
        function.needs_placement().to_string(),
        params().map(|param| param.name).collect::<Vec<_>>().join(" "),
        types::of_arrow(&(function.output)())?.to_string(),
        format!("{} - {} {}", function.usage(), function.doc, function.nulls),
        arguments.collect(),
        function.examples.iter().map(example).collect(),
        function.lists(&STORE).to_string(),
        function.facts.contains(&Fact::SpellsIds).to_string(),
    ])
}

impl Job {
    /// `read_as` gives the field as which an input is read.
    fn bind(&self, read_as: fn(&FieldRef) -> FieldRef) -> Result<Bound> {
        let input = |(at, (name, spark)): (usize, &(String, Value))| {
            let within = |error: Error| {
                let taker = self.calls.iter().find(|(_, columns)| columns.contains(&at));
                error.within(&taker.expect("each input is taken").0.function)
            };
            Ok(read_as(&types::of_spark(name, spark, &self.zone).map_err(within)?.into()))
        };
        let mut fields = self.inputs.iter().enumerate().map(input).collect::<Result<Vec<_>>>()?;
        let mut steps = Vec::new();
        for (call, columns) in &self.calls {
            let taken: Vec<_> = columns.iter().map(|&value| Arc::clone(&fields[value])).collect();
            let kernel = call.bind(&taken, self.task.as_ref())?;
            // As Spark would have typed it, so that a chain gives what its calls give one by one.
            let spark = types::of_arrow(kernel.output().data_type())?;
            fields.push(types::of_spark("", &spark, &self.zone)?.into());
            steps.push(Step { kernel, columns: columns.clone() });
        }
        let types = fields.iter().map(|field| field.data_type().clone()).collect();
        Ok(Bound { steps, types, outputs: self.outputs.clone() })
    }
}

impl Call {
    fn bind(&self, columns: &[FieldRef], task: Option<&Task>) -> Result<Kernel> {
        let function = list::find(&self.function)?;
        let mut columns = columns.iter().cloned();
        let argument = |value: &Value| match value.as_object().filter(|map| map.is_empty()) {
            Some(_) => Argument::Column(columns.next().expect("each column has a type")),
            None => Argument::Literal(literal(value)),
        };
        let arguments: Vec<_> = self.arguments.iter().map(argument).collect();
        let options = self.options.iter().map(|(name, value)| (name.clone(), literal(value)));
        let context = Placement::context_of(self.placement.as_deref(), function, task)?;
        function.bind_in(&context, &arguments, &options.collect())
    }
}

/// A value that no parameter takes comes as `{"type": …}`.
fn literal(value: &Value) -> Literal {
    match value {
        Value::Null => Literal::Null,
        Value::String(text) => Literal::Text(text.clone()),
        Value::Array(items) => Literal::List(items.iter().map(literal).collect()),
        other => other.as_i64().map(Literal::Int).unwrap_or_else(|| {
            Literal::Other(format!("of type {}", other["type"].as_str().unwrap_or("unknown")))
        }),
    }
}
