#!/bin/sh
# Sets up Spark 4.0 and Quality's jars in $QUALITY_ENV, for `pytest -m quality`.
set -eu
folder=${QUALITY_ENV:-$HOME/.cache/rowstamp/quality}
mvn --batch-mode --quiet --file "$(dirname "$0")/pom.xml" dependency:copy-dependencies \
    -DincludeScope=runtime -DoutputDirectory="$folder/jars"
python3 -m venv "$folder/venv"
"$folder/venv/bin/pip" install --quiet 'pyspark[sql]==4.0.1'
