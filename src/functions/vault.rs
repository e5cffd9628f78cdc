//! Data-vault keys.

use arrow_array::ArrayRef;
use arrow_schema::DataType;

use crate::Result;
use crate::column::{build, key_text, keys};
use crate::function::{Call, Function, Kind, Need, Param, Plan, Volatility};
use crate::vault::profile::Profile;

const COLUMNS: Param = Param::new("column", Kind::Columns, "The business key's values, in order.");

pub const FUNCTIONS: &[Function] = &[
    Function {
        name: "hash_key",
        doc: "The MD5 of the values' default key bytes, the same on every engine.",
        params: &[COLUMNS],
        output: || DataType::FixedSizeBinary(16),
        returns: "16 bytes",
        volatility: Volatility::Pure,
        nulls: "Never NULL: a NULL value is hashed.",
        examples: &[("hash_key('ab', NULL, '')", "ddc9d657b2c68caad83c15fc8494f3e7")],
        bind: |call| KeyOf::columns(call, 0, Profile::DEFAULT).map(KeyOf::plan),
    },
    Function {
        name: "hash_key_as",
        doc: "The key that a profile's rules give.",
        params: &[
            Param::new(
                "profile",
                Kind::Text(Need::Required),
                "`name[:option…]`, such as `default:sha256:trim`.",
            ),
            COLUMNS,
        ],
        output: || DataType::FixedSizeBinary(16),
        returns: "16, 20 or 32 bytes",
        volatility: Volatility::Pure,
        nulls: "Never NULL: a NULL value is hashed.",
        examples: &[(
            "hash_key_as('default:trim:upper', ' ab ')",
            "8f5c115f752b77f803efb3d09c8b8cc3",
        )],
        bind: |call| KeyOf::columns(call, 1, call.parse(0, Profile::parse)?).map(KeyOf::plan),
    },
];

/// A key over columns whose types have been checked.
pub struct KeyOf {
    profile: Profile,
    labels: Vec<String>,
}

impl KeyOf {
    /// Over the arguments from `first` on.
    pub fn columns(call: &Call, first: usize, profile: Profile) -> Result<Self> {
        let check = |position| match key_text::check(call.field(position)) {
            Ok(()) => Ok(call.label(position)),
            Err(error) => Err(error.within(call.label(position))),
        };
        let labels = call.positions(first).map(check).collect::<Result<_>>()?;
        Ok(Self { profile, labels })
    }

    pub fn digests(&self, columns: &[ArrayRef]) -> Result<Vec<u8>> {
        keys::digests(columns, &self.labels, &self.profile)
    }

    fn plan(self) -> Plan {
        let width = self.profile.digest.byte_len();
        Plan::new(DataType::FixedSizeBinary(width as i32), move |columns, _| {
            build::fixed_binary(width, self.digests(columns)?, None)
        })
    }
}
