//! The catalogue: one file a family, one entry a function.

mod codes;
mod coordinated;
mod geohash;
mod make;
mod object_id;
mod quality;
mod read;
mod text;
mod ulid;
mod uuid;
mod vault;

use arrow_schema::DataType;

use crate::Result;
use crate::clock::Clock;
use crate::column::ids;
use crate::disk::Home;
use crate::error::error;
use crate::function::{Call, Function, Kind, Need, Param, Scope, Setting};
use crate::id::USUAL_WORDS;
use crate::id::site::Site;
use crate::node::Choice;

/// Each family's title and functions, in the reference's order.
pub static FAMILIES: &[(&str, &[Function])] = &[
    ("Make", make::FUNCTIONS),
    ("Text", text::FUNCTIONS),
    ("Read", read::FUNCTIONS),
    ("Vault", vault::FUNCTIONS),
    ("Quality", quality::FUNCTIONS),
    ("UUID", uuid::FUNCTIONS),
    ("ObjectId", object_id::FUNCTIONS),
    ("ULID", ulid::FUNCTIONS),
    ("Short codes and placement", codes::FUNCTIONS),
    ("Geohash", geohash::FUNCTIONS),
    ("Coordinated", coordinated::FUNCTIONS),
];

pub fn all() -> impl Iterator<Item = &'static Function> {
    FAMILIES.iter().flat_map(|(_, functions)| *functions)
}

pub fn find(name: &str) -> Result<&'static Function> {
    all().find(|function| function.name == name).ok_or_else(|| {
        let names: Vec<&str> = all().map(|function| function.name).collect();
        error!(Argument, "there is no function {name:?}; the functions are: {}", names.join(", "))
    })
}

const ID: Param = Param::new("id", Kind::Column, "An ID struct, with any prefix.");

const PREFIX: Param = Param::new(
    "prefix",
    Kind::Text(Need::Optional),
    "With `p`, the fields are `p_base`, `p_i0` and `p_i1`.",
);

const NODE: Param =
    Param::new("node", Kind::Keyword(Setting::Text, Scope::Driver), "The driver's node.");

const HOME: Param = Param::new(
    "home",
    Kind::Keyword(Setting::Text, Scope::Driver),
    "The folder of the driver's ledger, in local mode.",
);

fn usual_id() -> DataType {
    DataType::Struct(ids::fields("", USUAL_WORDS))
}

/// Where a generator stamps: as the environment says, unless `NODE` or `HOME` is given.
fn site(call: &Call) -> Result<Site> {
    Ok(Site {
        choice: call.text_option("node")?.map_or_else(Choice::from_env, Choice::parse)?,
        home: call.text_option("home")?.map_or_else(Home::from_env, Home::at),
        clock: Clock::from_env()?,
    })
}
