#!/usr/bin/env bash
# Usage, in an empty folder: JAVA_HOME=JDK run.sh SERVER_JDK CACHE
# Starts OpenSearch from its own script and jvm.options, and has a client on JAVA_HOME print its answers.
set -euo pipefail
version=3.5.0
prefix=$2/opensearch-$version

if [[ ! -e $prefix/is-complete ]]; then
    micromamba create --yes --quiet --no-deps --prefix "$prefix" --channel conda-forge "opensearch=$version" >&2
    touch "$prefix/is-complete"
fi

# The server writes into its own folder.
cp -rL "$prefix/libexec/opensearch" server
mkdir -p server/{data,logs,plugins} tmp
as_user=()
if ((EUID == 0)); then
    chown -R nobody .
    as_user=(setpriv --reuid=nobody --regid=nogroup --clear-groups)
fi

# The system picks the ports, and the server writes them to a file.
HOME=$PWD OPENSEARCH_TMPDIR=$PWD/tmp OPENSEARCH_JAVA_HOME=$1 "${as_user[@]}" server/bin/opensearch \
    -Ediscovery.type=single-node -Enetwork.host=127.0.0.1 -Ehttp.port=0 -Etransport.port=0 -Enode.portsfile=true \
    -Ecluster.routing.allocation.disk.threshold_enabled=false >&2 &
server=$!
trap 'kill "$server" 2>/dev/null || true; wait' EXIT

for ((tenths = 0; tenths < 3000; tenths++)); do
    [[ -s server/logs/http.ports ]] && break
    kill -0 "$server"
    sleep 0.1
done
timeout 600 "$JAVA_HOME/bin/java" "$(dirname "$0")/Client.java" "$(head -n 1 server/logs/http.ports)"
