# Log lines that tell of a KV-cache allocation. These are built into rankwatch; a file of the same
# format adds more (see docs/suite-files.md).
#
# A regex is in RE2 syntax and may match anywhere in a line. Its named groups, all optional:
#   size, unit     an amount and its unit; GB and GiB both mean 2^30 bytes
#   size2, unit2   a second amount, added to the first
#   tokens, blocks counts, which may hold commas
patterns:
  - name: trtllm-paged-kv-cache
    regex: 'Allocated (?P<size>\d+(?:\.\d+)?) ?(?P<unit>(?:[KMGT]i?)?B) for max tokens in paged KV cache \((?P<tokens>\d+)\)'
  - name: trtllm-primary-pool
    regex: 'Number of blocks in KV cache primary pool: (?P<blocks>\d+)'
  - name: trtllm-device-quota
    regex: 'KV cache manager v2 device quota set to (?P<size>\d+(?:\.\d+)?) ?(?P<unit>(?:[KMGT]i?)?B)'
  - name: vllm-available-memory
    regex: 'Available KV cache memory: (?P<size>\d+(?:\.\d+)?) ?(?P<unit>(?:[KMGT]i?)?B)'
  - name: vllm-cache-size
    regex: 'GPU KV cache size: (?P<tokens>\d[\d,]*) tokens'
  - name: sglang-kv-cache
    regex: 'KV Cache is allocated\. (?:dtype: [^,]+, )?#tokens: (?P<tokens>\d+), K size: (?P<size>\d+(?:\.\d+)?) ?(?P<unit>(?:[KMGT]i?)?B), V size: (?P<size2>\d+(?:\.\d+)?) ?(?P<unit2>(?:[KMGT]i?)?B)'
