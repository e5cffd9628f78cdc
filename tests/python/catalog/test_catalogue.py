"""Python, the reference and every engine agree with the catalogue."""

import inspect
import pickle
import shutil
import subprocess
import sys

import engines
import pyarrow as pa
import pytest
import reference
import rowstamp
from rowstamp._calls.calls import Call, functions
from support import ROOT, need, python


@pytest.mark.slow
def test_the_generated_files_are_up_to_date():
    need(shutil.which("mvn"), "Maven, which .ci/install-servers installs")
    command = [sys.executable, ROOT / "tools" / "generate.py", "--check"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("module", engines.MODULES)
def test_each_module_has_every_function(module):
    missing = [one.name for one in functions() if not hasattr(getattr(rowstamp, module), one.name)]
    assert missing == []


def test_a_function_shows_its_parameters_and_can_go_to_another_process():
    for module in (getattr(rowstamp, name) for name in engines.MODULES):
        assert list(inspect.signature(module.uuid_v5).parameters) == ["namespace", "name", "form"]
        assert "The business key's values" in module.hash_key.__doc__
        assert pickle.loads(pickle.dumps(module.stamp)).__name__ == "stamp"
    keys = pickle.loads(pickle.dumps(rowstamp.hash_key))(["a"])
    assert keys.to_pylist() == [reference.hash_key("a")]


def test_every_function_has_an_example_of_itself():
    lacking = [one.name for one in functions() if f"{one.name}(" not in str(one.examples)]
    assert lacking == []


@pytest.mark.parametrize("module", engines.MODULES)
def test_one_engines_module_imports_no_other_engine(module):
    script = f"import sys, rowstamp.{module}; print(*sys.modules)"
    loaded = set(python(script).split()) & {"datafusion", "pyspark", "polars", "duckdb"}
    assert loaded == {{"spark": "pyspark"}.get(module, module)} - {"arrow"}


def test_an_import_and_a_first_id_load_no_slow_module():
    """pyarrow imports pandas as soon as it converts a Python value."""
    script = "import sys, rowstamp; rowstamp.unique_id(1); print(*sys.modules)"
    assert set(python(script).split()) & {"pandas", "pyarrow", "pyarrow.compute"} == {"pyarrow"}


@pytest.mark.parametrize(
    ("package", "module", "version"),
    [
        ("datafusion", "datafusion", "49.0.0"),
        ("polars", "polars", "1.19.0"),
        ("pyspark", "spark", "3.4.4"),
    ],
)
def test_an_unsupported_engine_version_is_refused(package, module, version):
    script = f"""
        import {package}, rowstamp
        {package}.__version__ = "{version}"
        try:
            import rowstamp.{module}
        except rowstamp.EngineError as error:
            print(error)
    """
    assert f"cannot work with {package} {version}" in python(script)


def test_a_kernel_refuses_columns_that_it_was_not_bound_to():
    kernel = Call("hash_key", 1, {}, {}).bind([pa.field("a", pa.int8())])
    with pytest.raises(rowstamp.ArgumentError, match="types that were bound"):
        kernel.run([pa.array(["a"])], 1)


@pytest.mark.parametrize("option", ["stor", "rum", "seed"])
def test_an_option_that_the_function_lacks_is_refused(option):
    with pytest.raises(rowstamp.ArgumentError, match=f'no option "{option}"'):
        Call("unique_id", 0, {}, {option: 1}).bind([])
