#!/usr/bin/env bash
# Gradescope runs this once, as root on Ubuntu, to build the image that grades every submission.
set -euo pipefail
umask 022
root=${AUTOGRADER:-/autograder}
python=$root-python  # beside it, as students' code must read this and nothing in there

# Ubuntu's Python may be too old. It only fetches, from conda-forge, the one that the course uses.
if [ ! -x "$python/bin/python" ]; then
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq ca-certificates libseccomp2 python3-venv
    fetcher=$(mktemp -d)
    /usr/bin/python3 -m venv "$fetcher"
    "$fetcher/bin/pip" install --quiet --no-cache-dir py-rattler==0.30.0
    "$fetcher/bin/python" - "$python" "$fetcher/cache" <<'END'
import asyncio, pathlib, sys
from rattler import VirtualPackage, install, solve

async def fetch(prefix, cache):
    wanted = ["python {{ python }}.*", "pip"]
    found = await solve(["conda-forge"], wanted, virtual_packages=VirtualPackage.detect())
    await install(found, prefix, cache_dir=pathlib.Path(cache), show_progress=False)

asyncio.run(fetch(*sys.argv[1:]))
END
    rm -r "$fetcher"
fi
"$python/bin/python" -m pip install --quiet --no-cache-dir --root-user-action=ignore \
    --requirement "$root/source/requirements.txt" --constraint "$root/source/constraints.txt"

# The build fails unless the model answers pass here, confined as a student's will be.
bash "$root/source/run_autograder" --check
