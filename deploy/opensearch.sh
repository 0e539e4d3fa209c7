#!/usr/bin/env bash
# One OpenSearch node for tests and trials: on loopback, with no password, in the foreground.
#
#     deploy/opensearch.sh FOLDER PORT [setting=value ...]
#
# It needs Java 17 or later, and micromamba to fetch OpenSearch into FOLDER. Run it again on the same FOLDER to get
# the same data back. With no settings the node is a cluster of its own. HEAP sets its memory (default 1g).
set -euo pipefail

if [ $# -lt 2 ]; then
  echo "usage: $0 FOLDER PORT [setting=value ...]" >&2
  exit 2
fi
for program in java micromamba; do
  command -v "$program" >/dev/null || { echo "$0 needs $program on PATH." >&2; exit 1; }
done
mkdir -p "$1"
cd "$1"
port=$2
shift 2

server=$PWD/package/libexec/opensearch
if [ ! -d config ]; then
  # conda-forge has it for x86 Linux only, but it is all Java and runs anywhere.
  micromamba create --quiet --yes --prefix "$PWD/package" --channel conda-forge --platform linux-64 --no-deps \
    opensearch=2.19.1
  mkdir -p data tmp "$server/logs" "$server/plugins"
  cp -RL "$server/config" config
fi

command=("$server/bin/opensearch")
for setting in network.host=127.0.0.1 "http.port=$port" "path.data=$PWD/data" \
  cluster.routing.allocation.disk.threshold_enabled=false "${@:-discovery.type=single-node}"; do
  command+=(-E "$setting")
done

if [ "$EUID" = 0 ]; then
  # OpenSearch refuses to run as root. The folders above FOLDER must let "nobody" through.
  chmod -R a+rX .
  chown -R nobody config data tmp "$server/logs"
  command=(setpriv --reuid nobody --regid "$(id -g nobody)" --clear-groups "${command[@]}")
fi

OPENSEARCH_JAVA_HOME=$(java -XshowSettings:properties -version 2>&1 | sed -n 's/^ *java.home = //p')
export OPENSEARCH_JAVA_HOME OPENSEARCH_PATH_CONF=$PWD/config OPENSEARCH_TMPDIR=$PWD/tmp
export OPENSEARCH_JAVA_OPTS="-Xms${HEAP:-1g} -Xmx${HEAP:-1g} ${OPENSEARCH_JAVA_OPTS:-}"
exec "${command[@]}"
