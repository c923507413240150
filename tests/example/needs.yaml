entries:
  - name: comm
    command: pytest tests/comm
  - name: accuracy
    command: pytest tests/test_beam.py
    requires: {devices: [/models/llama]}
