defaults: {timeout: 10m}
entries:
  - name: unit
    command: pytest tests/test_beam.py
  - name: comm
    command: pytest tests/comm
    ranks: 2
