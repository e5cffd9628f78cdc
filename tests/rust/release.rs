//! A program written against release 3a1397d. It must go on compiling and passing unchanged.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{Int32Type, Int64Type};
use arrow_array::{Array, ArrayRef, StringArray};
use arrow_schema::{ArrowError, DataType, Field, FieldRef};
use rowstamp::function::{
    Argument, Function, Kernel, Kind, Literal, Need, Options, Param, Scope, Setting, Volatility,
};
use rowstamp::functions::{FAMILIES, all, find};
use rowstamp::{Error, ErrorKind, Result};
use tempfile::TempDir;

fn text(value: &str) -> Literal {
    Literal::Text(value.to_owned())
}

/// One row of a function's result.
fn call(name: &str, columns: &[ArrayRef], options: &[(&str, Literal)]) -> Result<ArrayRef> {
    let field = |column: &ArrayRef| Arc::new(Field::new("", column.data_type().clone(), true));
    let arguments: Vec<Argument> = columns.iter().map(field).map(Argument::Column).collect();
    let options: std::collections::BTreeMap<String, Literal> =
        options.iter().map(|(key, value)| (key.to_string(), value.clone())).collect();
    find(name)?.bind(&arguments, &options)?.run(columns, 1)
}

#[test]
fn items_keep_their_signatures_and_traits() {
    use std::fmt::{Debug, Display};
    use std::hash::Hash;
    fn shared<T: Debug + Send + Sync + 'static>() {}
    fn plain<T: Debug + Copy + Eq + Send + Sync>() {}
    fn key<T: Debug + Clone + Eq + Hash + Send + Sync>() {}
    fn error<T: std::error::Error + Clone + Eq + Send + Sync + From<ArrowError>>() {}

    let _: fn(&str) -> Result<&'static Function, Error> = find;
    let _: fn(&'static Function, &[Argument], &Options) -> Result<Kernel> = Function::bind;
    let _: fn(&Function, usize) -> bool = Function::takes_literal;
    let _: fn(&Function) -> String = Function::usage;
    let _: fn(&Kernel) -> &FieldRef = Kernel::output;
    let _: fn(&Kernel, &[ArrayRef], usize) -> Result<ArrayRef> = Kernel::run;
    let _: fn(&dyn Array) -> Result<Literal> = Literal::repeated_in;
    let _: &dyn Display = &Literal::List(vec![Literal::Null, Literal::Other(String::new())]);
    let _ = (shared::<Function>, shared::<Param>, shared::<Kernel>, error::<Error>);
    let _ = (plain::<Kind>, plain::<Need<i64>>, plain::<Setting>, plain::<Scope>);
    let _ = (plain::<Volatility>, plain::<ErrorKind>, key::<Argument>, key::<Literal>);

    let _ = [Kind::Column, Kind::Columns, Kind::NamedColumns, Kind::TextList];
    let _ = [Kind::Text(Need::Default("")), Kind::Keyword(Setting::Text, Scope::Driver)];
    let _ = ([Scope::Everywhere, Scope::Arrow, Scope::Spark], Setting::Int, Volatility::Generator);
    let _ = [ErrorKind::InvalidIdType, ErrorKind::Internal];
    // `Need` and `Param` are exhaustive, so a program may list all their variants and fields.
    let (Need::Required | Need::Optional | Need::Default(_)) = Need::Default(1);
    let _ = Param { name: "id", kind: Kind::Column, doc: "" };
}

#[test]
fn the_catalogue_describes_its_functions() -> Result<()> {
    let families: &[(&str, &[Function])] = FAMILIES;
    assert_eq!(families.iter().map(|(_, family)| family.len()).sum::<usize>(), all().count());

    let function: &'static Function = find("id_from_base64")?;
    let Function { name, doc, params, output, returns, volatility, nulls, examples, .. } =
        *function;
    let _: ([&'static str; 4], &[(&str, &str)]) = ([doc, returns, nulls, params[0].doc], examples);
    assert_eq!((name, volatility), ("id_from_base64", Volatility::Pure));
    assert_eq!((params[1].name, params[1].kind), ("size", Kind::Int(Need::Default(2))));
    assert!(matches!(output(), DataType::Struct(fields) if fields.len() == 3));
    assert!(function.usage().starts_with("id_from_base64(text, [size = 2]"));
    assert!(!function.takes_literal(0) && function.takes_literal(1));
    Ok(())
}

#[test]
fn a_kernel_gives_the_released_key() -> Result<()> {
    let column: ArrayRef = Arc::new(StringArray::from(vec![" ab "]));
    let profile = Literal::repeated_in(&StringArray::from(vec!["default:trim:upper"]))?;
    let field = Arc::new(Field::new("shop", DataType::Utf8, true));
    let arguments = [Argument::Literal(profile), Argument::Column(field)];
    let kernel = find("hash_key_as")?.bind(&arguments, &Options::default())?;
    assert_eq!(kernel.output().data_type(), &DataType::FixedSizeBinary(16));
    let hex = call("key_hex", &[kernel.run(&[column], 1)?], &[])?;
    assert_eq!(hex.as_string::<i32>().value(0), "8f5c115f752b77f803efb3d09c8b8cc3");
    Ok(())
}

#[test]
fn errors_keep_their_kinds() {
    let error = Error::new(ErrorKind::Store, "no such sequence");
    assert_eq!((error.kind(), error.to_string().as_str()), (ErrorKind::Store, "no such sequence"));
    assert_eq!(Error::from(ArrowError::DivideByZero).kind(), ErrorKind::Value);
    assert_eq!(find("no_such_function").unwrap_err().kind(), ErrorKind::Argument);
}

#[test]
fn generators_obey_node_home_partition_and_run() -> Result<()> {
    let home = TempDir::new().unwrap();
    let site = |node| [("node", text(node)), ("home", text(home.path().to_str().unwrap()))];
    let writer = [("partition", Literal::Int(3)), ("run", Literal::Int(5))];
    let id = call("unique_id", &[], &[site("0a:1b:2c:3d:4e:5f"), writer].concat())?;
    let parts = call("id_parts", &[id], &[])?;
    let number = |name: &str| arrow_cast::cast(&parts.as_struct()[name], &DataType::Int64).unwrap();
    assert_eq!(parts.as_struct()["node"].as_string::<i32>().value(0), "0a:1b:2c:3d:4e:5f");
    assert_eq!(number("partition").as_primitive::<Int64Type>().value(0), 3);
    assert_eq!(number("run").as_primitive::<Int64Type>().value(0), 5);
    assert!(home.path().join("0a1b2c3d4e5f.ledger").exists());

    for (name, node) in [("uuid_v1", "0a:00:00:00:00:01"), ("uuid_v6", "0a:00:00:00:00:06")] {
        call(name, &[], &site(node))?;
        assert!(home.path().join(node.replace(':', "") + ".ledger").exists(), "{name}");
    }
    Ok(())
}

#[test]
fn seed_partition_and_size_shape_an_id() -> Result<()> {
    let id = |seed, partition| {
        call("rng_id", &[], &[("seed", Literal::Int(seed)), ("partition", Literal::Int(partition))])
    };
    assert_eq!(&id(7, 3)?, &id(7, 3)?);
    assert_ne!(&id(7, 3)?, &id(8, 3)?);
    assert_ne!(&id(7, 3)?, &id(7, 4)?);

    let sized = |size| call("id_raw_type", &[id(7, 3)?], &[("size", Literal::Int(size))]);
    assert_eq!(&sized(2)?, &id(7, 3)?);
    assert_eq!(sized(3).unwrap_err().kind(), ErrorKind::Argument);
    Ok(())
}

#[test]
fn coordinated_functions_obey_the_store_and_the_drivers_options() -> Result<()> {
    for key in ["store", "driver_store"] {
        let [home, store] = [(); 2].map(|()| TempDir::new().unwrap());
        let url = url::Url::from_directory_path(&store).unwrap();
        let place =
            [(key, text(url.as_str())), ("driver_home", text(home.path().to_str().unwrap()))];
        let with = |option| call("snowflake_id", &[], &[&place[..], &[option]].concat());

        let parts = call("snowflake_parts", &[with(("worker", Literal::Int(9)))?], &[])?;
        assert_eq!(parts.as_struct()["worker"].as_primitive::<Int32Type>().value(0), 9);
        for folder in [&home, &store] {
            assert!(folder.path().join("snowflake-1288834974657-10-12.9.worker").exists(), "{key}");
        }
        with(("spark", text("local")))?;
        assert_eq!(with(("spark", text("cluster"))).unwrap_err().kind(), ErrorKind::Guarantee);

        for name in ["sequence_id", "serial_id", "auto_random_id"] {
            let options = place.iter().cloned().chain([("spark", text("local"))]);
            let options: Options = options.map(|(key, value)| (key.into(), value)).collect();
            let kernel = find(name)?.bind(&[Argument::Literal(text("absent"))], &options)?;
            assert_eq!(kernel.run(&[], 1).unwrap_err().kind(), ErrorKind::Store, "{name}");
        }
    }
    Ok(())
}

#[cfg(feature = "slt")]
#[test]
fn datafusion_takes_the_catalogue_and_single_functions() -> datafusion::error::Result<()> {
    use datafusion::logical_expr::ScalarUDF;
    use datafusion::prelude::SessionContext;
    use rowstamp::datafusion::{Udf, register_all};

    let _: fn(&SessionContext) = register_all;
    let _: fn(&'static Function, Options) -> Udf = Udf::new;
    let context = SessionContext::new();
    register_all(&context);
    let udf = ScalarUDF::from(Udf::new(find("hash_key")?, Options::default()));
    context.register_udf(udf.with_aliases(["own_key"]));
    let query =
        async { context.sql("SELECT key_hex(own_key('ab', NULL, ''))").await?.collect().await };
    let batches = tokio::runtime::Runtime::new().unwrap().block_on(query)?;
    assert_eq!(
        batches[0].column(0).as_string::<i32>().value(0),
        "ddc9d657b2c68caad83c15fc8494f3e7"
    );
    Ok(())
}
