//! What an entry of the catalogue is.

use arrow_schema::extension::{EXTENSION_TYPE_METADATA_KEY, EXTENSION_TYPE_NAME_KEY};
use arrow_schema::{DataType, Field};

use super::param::Params;
use super::types::{self, Types};
use super::{Argument, Call, Context, Kernel, Literal, Options, Param, Plan};
use crate::Result;
use crate::error::{contain_panic, error};

/// One function, for SQL, Python, every engine and the reference.
#[derive(Debug)]
pub struct Function {
    pub name: &'static str,
    pub doc: &'static str,
    /// In SQL's order. Only the last may repeat; `Keyword`s follow it.
    pub params: &'static [Param],
    /// The result's type when literals are left out and IDs have 160 bits. Engines that
    /// fix a function's type before they see its arguments have only this one.
    pub output: fn() -> DataType,
    /// The result, in words.
    pub returns: &'static str,
    pub volatility: Volatility,
    /// When the result is NULL, in words.
    pub nulls: &'static str,
    /// SQL expressions and what they give. The tests run them.
    pub examples: &'static [(&'static str, &'static str)],
    #[doc(hidden)]
    pub facts: &'static [Fact],
    pub(crate) bind: fn(&Call) -> Result<Plan>,
}

/// What an adapter must know of a few functions, and cannot tell from their parameters.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fact {
    /// The result's 16 bytes are a UUID, which Arrow and some engines have a type for.
    GivesUuid,
    /// The result is a digest, any part of which is as good as random.
    GivesKey,
    /// The result is never NULL if the one column is a generator's result.
    SpellsIds,
    /// The parameter at this position takes a UUID's text, so Python may pass a UUID.
    TakesUuid(usize),
    /// 1, 1.0 and 1.00 can have different results, so an adapter must not widen a number.
    KeysByType,
    /// The result's type depends on a column's, and is not known before that is.
    TypeFollowsColumn,
    /// Spark SQL may give a literal prefix in place of an ID, as it does to Quality's function.
    /// That stands for the row's columns with the prefix.
    TakesPrefixes,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Volatility {
    /// The same arguments always give the same result.
    Pure,
    /// Each row of each call gets a new value.
    Generator,
}

impl Function {
    /// An entry ends with one of these two, and gives every other field itself.
    pub(crate) const PURE: Self =
        Self { volatility: Volatility::Pure, nulls: "", ..Self::GENERATOR };
    pub(crate) const GENERATOR: Self = Self {
        name: "",
        doc: "",
        params: &[],
        output: || DataType::Null,
        returns: "",
        volatility: Volatility::Generator,
        nulls: "Never NULL.",
        examples: &[],
        facts: &[],
        bind: |_| Err(error!(Internal, "its entry has no bind")),
    };

    /// Checks the arguments, once, and gives the kernel that computes each batch.
    ///
    /// The option `types` lists `name=type`, or NULL, for each column: the column is read as that
    /// type. Any other option must be one of the function's keywords or part of a [`Context`].
    pub fn bind(&'static self, arguments: &[Argument], options: &Options) -> Result<Kernel> {
        self.bind_in(&Context::default(), arguments, options)
    }

    /// Like [`bind`](Self::bind), for a call that runs in `context`.
    pub fn bind_in(
        &'static self,
        context: &Context,
        arguments: &[Argument],
        options: &Options,
    ) -> Result<Kernel> {
        contain_panic(|| {
            let params = Params(self.params);
            params.check_count(self.name, arguments.len())?;
            let call = Call::new(params, arguments, options, self.with_options(context, options)?)?;
            let plan = match Types::of(&call, arguments, options)? {
                Some((types, declared)) => {
                    let call = Call::new(params, &declared, options, call.context.clone())?;
                    (self.bind)(&call)?.after(move |columns| types.read(columns))
                }
                None => (self.bind)(&call)?,
            };
            let plan = if self.volatility == Volatility::Pure { plan } else { plan.giving_ids() };
            Ok(Kernel::new(call.column_types(), self.field(plan.output.clone()), plan))
        })
        .map_err(|error| error.within(self.name))
    }

    /// Whether the argument at `position` is a literal. Kernels are given only the others.
    pub fn takes_literal(&self, position: usize) -> bool {
        Params(self.params).takes_literal(position)
    }

    /// How SQL calls it, as in `id_from_base64(text, [size = 2])`.
    pub fn usage(&self) -> String {
        Params(self.params).usage(self.name)
    }

    /// The field of a result that has this type.
    #[doc(hidden)]
    pub fn field(&self, output: DataType) -> Field {
        let uuid = [(EXTENSION_TYPE_NAME_KEY, "arrow.uuid"), (EXTENSION_TYPE_METADATA_KEY, "")];
        let metadata = uuid.into_iter().filter(|_| self.facts.contains(&Fact::GivesUuid));
        Field::new(self.name, output, self.volatility == Volatility::Pure)
            .with_metadata(metadata.map(|(key, value)| (key.into(), value.into())).collect())
    }

    #[doc(hidden)]
    pub fn positional(&self) -> &'static [Param] {
        Params(self.params).positional()
    }

    /// Whether the entry has this parameter.
    #[doc(hidden)]
    pub fn lists(&self, wanted: &Param) -> bool {
        self.params.iter().any(|param| (param.name, param.kind) == (wanted.name, wanted.kind))
    }

    fn with_options(&self, context: &Context, options: &Options) -> Result<Context> {
        let keywords = || self.params[self.positional().len()..].iter().map(|param| param.name);
        let mut context = context.clone();
        for (name, value) in options {
            if Context::OPTIONS.contains(&name.as_str()) {
                if *value != Literal::Null {
                    context.set(name, value)?;
                }
            } else if name != types::OPTION && !keywords().any(|keyword| keyword == name) {
                let known = keywords().collect::<Vec<_>>().join(", ");
                let known = if known.is_empty() { "none" } else { &known };
                return Err(error!(Argument, "there is no option {name:?}; it has {known}"));
            }
        }
        Ok(context)
    }
}
