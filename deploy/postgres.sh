#!/usr/bin/env bash
# One PostgreSQL server for tests and trials: on loopback, with no password, in the foreground.
#
#     deploy/postgres.sh FOLDER PORT [setting=value ...]
#
# Its URL is postgresql://postgres@127.0.0.1:PORT/postgres. Run it again on the same FOLDER to get the same data back.
# SIGINT stops it at once; SIGTERM waits for its clients to leave.
set -euo pipefail

if [ $# -lt 2 ]; then
  echo "usage: $0 FOLDER PORT [setting=value ...]" >&2
  exit 2
fi
# Debian keeps the server's programs off PATH.
for folder in /usr/lib/postgresql/*/bin; do PATH=$PATH:$folder; done
command -v initdb >/dev/null || { echo "$0 needs PostgreSQL's server (Debian: apt-get install postgresql)." >&2; exit 1; }
mkdir -p "$1"
cd "$1"
port=$2
shift 2

as_owner=(env)
if [ "$EUID" = 0 ]; then
  # PostgreSQL refuses to run as root. The folders above FOLDER must let "nobody" through.
  chown nobody .
  as_owner=(setpriv --reuid nobody --regid "$(id -g nobody)" --clear-groups)
fi

[ -d data ] || "${as_owner[@]}" initdb --pgdata data --username postgres --auth trust --encoding UTF8 --no-locale --no-sync
exec "${as_owner[@]}" postgres -D data -h 127.0.0.1 -p "$port" -k '' "${@/#/--}"
