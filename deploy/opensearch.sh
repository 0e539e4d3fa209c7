#!/usr/bin/env bash
# One OpenSearch node for tests and trials: on loopback, with no password, in the foreground.
#
#     deploy/opensearch.sh FOLDER PORT [setting=value ...]
#
# OPENSEARCH_MAJOR chooses the version: 2 (the default) or 3. micromamba fetches it into FOLDER, and Java too unless
# the machine has one that is new enough. Run it again on the same FOLDER, with the same version, to get the same data
# back. With no settings the node is a cluster of its own. HEAP sets its memory (default 1g).
set -euo pipefail

if [ $# -lt 2 ]; then
  echo "usage: $0 FOLDER PORT [setting=value ...]" >&2
  exit 2
fi
case ${OPENSEARCH_MAJOR:-2} in
  2) version=2.19.1 oldest_java=17 fetched_java=21 ;;
  3) version=3.5.0 oldest_java=21 fetched_java=25 ;;
  *) echo "OPENSEARCH_MAJOR should be 2 or 3." >&2; exit 2 ;;
esac
command -v micromamba >/dev/null || { echo "$0 needs micromamba on PATH." >&2; exit 1; }
mkdir -p "$1"
cd "$1"
port=$2
shift 2

server=$PWD/package/libexec/opensearch
if [ ! -d config ]; then
  # conda-forge has it for x86 Linux only, but it is all Java and runs anywhere.
  micromamba create --quiet --yes --prefix "$PWD/package" --channel conda-forge --platform linux-64 --no-deps \
    "opensearch=$version"
  mkdir -p "$server/logs" "$server/plugins"
  cp -RL "$server/config" config
fi

if ! compgen -G "package/conda-meta/opensearch-$version-*" >/dev/null; then
  echo "$PWD holds another version than OpenSearch $version. Set OPENSEARCH_MAJOR, or choose a new folder." >&2
  exit 1
fi

# Prints the home folder of the first Java that is new enough, if there is one.
java_home() {
  for java in java /usr/lib/jvm/*/bin/java "$PWD/java/bin/java"; do
    properties=$("$java" -XshowSettings:properties -version 2>&1) || continue
    major=$(sed -n 's/^ *java.specification.version = //p' <<<"$properties")
    if [ "${major%%.*}" -ge "$oldest_java" ]; then
      sed -n 's/^ *java.home = //p' <<<"$properties"
      return
    fi
  done
}
OPENSEARCH_JAVA_HOME=$(java_home)
if [ -z "$OPENSEARCH_JAVA_HOME" ]; then
  micromamba create --quiet --yes --prefix "$PWD/java" --channel conda-forge "openjdk=$fetched_java" ||
    { echo "OpenSearch $version needs Java $oldest_java or later, and none could be fetched." >&2; exit 1; }
  OPENSEARCH_JAVA_HOME=$(java_home)
fi

mkdir -p data tmp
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

export OPENSEARCH_JAVA_HOME OPENSEARCH_PATH_CONF=$PWD/config OPENSEARCH_TMPDIR=$PWD/tmp
export OPENSEARCH_JAVA_OPTS="-Xms${HEAP:-1g} -Xmx${HEAP:-1g} ${OPENSEARCH_JAVA_OPTS:-}"
exec "${command[@]}"
