# The suite of github-workflow.yml. Its commands run in this file's folder, ci/.
name: tests
log_patterns: infrastructure.yaml
defaults:
  timeout: 10m
  stall_timeout: 3m
  retries: 2
  retry_on: infrastructure
entries:
  - name: unit
    command: python3 -m pytest ../tests/unit
  - framework: unittest
    command: python3 ../tests/servers/test_*.py
