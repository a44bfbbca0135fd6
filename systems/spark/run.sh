#!/usr/bin/env bash
# Usage, in an empty folder: run.sh SPARK_JDK CACHE
# Has Spark's own script run the queries of trips.sql, and print their answers.
set -euo pipefail
version=4.3.0
prefix=$2/pyspark-$version

if [[ ! -e $prefix/is-complete ]]; then
    python3 -m venv "$prefix"
    "$prefix/bin/pip" install --quiet "pyspark==$version" >&2
    touch "$prefix/is-complete"
fi

homes=("$prefix"/lib/python3*/site-packages/pyspark)
JAVA_HOME=$1 SPARK_HOME=${homes[0]} SPARK_LOCAL_IP=127.0.0.1 SPARK_LOCAL_DIRS=$PWD/tmp \
    timeout 900 "${homes[0]}/bin/spark-sql" --master 'local[2]' --driver-memory 1g \
    --conf spark.ui.enabled=false --conf spark.driver.host=127.0.0.1 --conf spark.sql.shuffle.partitions=4 \
    -f "$(dirname "$0")/trips.sql" </dev/null
