#!/bin/sh
# A compiler launcher with which checkouts in different folders share one cache. Debug information
# may so name the folder of the checkout that compiled a file first.

# With huge pages a compiler is a fifth faster.
export GLIBC_TUNABLES=glibc.malloc.hugetlb=1:glibc.malloc.top_pad=67108864
# A precompiled header holds its checkout's paths, and is of no use to another.
case "$*" in *" -emit-pch "*) exec "$@" ;; esac

CCACHE_BASEDIR=$(dirname "$(dirname "$0")")
export CCACHE_BASEDIR CCACHE_NOHASHDIR=1 CCACHE_SLOPPINESS=pch_defines,time_macros
# These only say how much memory g++ may use.
export CCACHE_IGNOREOPTIONS='--param=ggc-*'
exec ccache "$@"
