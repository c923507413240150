# Failures that are seldom the code's. Use it with --log-patterns, or under `log_patterns` in a suite
# file, and add --retry-on infrastructure to retry only those. Each regex is in RE2 syntax, and is
# searched in a failure's message, its traceback less the quoted code, and its output.
#
# None matches a refused or timed-out connection as such: that is how a test meets its own dead server.
infrastructure:
  - name: rate-limit
    regex: '429 (Client Error: )?Too Many Requests|HTTP Error 429'
  - name: model-hub-error
    regex: '50[0234] Server Error: .* for url: https://[\w.-]*(huggingface\.co|hf\.co|modelscope\.cn)'
  - name: model-hub-unreachable
    regex: 'HTTPSConnectionPool\(host=.[\w.-]*(huggingface\.co|hf\.co|modelscope\.cn)|couldn.t connect to .https://huggingface\.co'
  - name: name-resolution
    regex: 'Temporary failure in name resolution'
  - name: network-file-system
    regex: 'Stale file handle'
  - name: gpu-unavailable
    regex: 'CUDA-capable device\(s\) is/are busy or unavailable|Failed to initialize NVML: |Driver/library version mismatch'
  - name: gpu-hardware
    regex: 'uncorrectable (ECC|NVLink) error'
