#!/bin/bash
# Records the journal of a real vLLM for each fault, in runs/ beside this script:
#
#   tests/vllm/record.sh VENV [FAULT...]
#
# It works in namespaces of its own, so that the journals hold no path or name of this machine.
set -euo pipefail

here=$(dirname "$(realpath "$0")")
if [[ ${RECORDING:-} != inside ]]; then
  RECORDING=inside exec unshare --map-root-user --mount --uts "$0" "$@"
fi
venv=${1:?name the virtual environment that has vLLM}
shift
(($# > 0)) || set -- none load crash raise sample hang

hostname node-1
mount -t tmpfs tmpfs /mnt
mkdir -p /mnt/{rankwatch,suite,python,venv/bin,venv/lib,tmp}
mount --bind "$("$venv/bin/python" -c 'import sys; print(sys.base_prefix)')" /mnt/python
mount --bind "$venv/lib" /mnt/venv/lib
ln -s /mnt/python/bin/python3 /mnt/venv/bin/python
echo "home = /mnt/python/bin" >/mnt/venv/pyvenv.cfg
cp -rL "$here"/../../build/{bin,lib} /mnt/rankwatch
cp "$here"/*.py /mnt/suite
cd /mnt/suite

for fault in "$@"; do
  env -i PATH=/mnt/rankwatch/bin:/mnt/venv/bin:/usr/bin:/bin LD_LIBRARY_PATH=/mnt/python/lib \
    HOME=/mnt TMPDIR=/mnt/tmp FAULT="$fault" \
    rankwatch run --out "$fault" --stall-timeout 20s -- python -m pytest test_serving.py || [[ $? == 1 ]]
  mkdir -p "$here/runs/$fault/journals"
  cp "$fault"/journals/*.journal "$here/runs/$fault/journals"
done
