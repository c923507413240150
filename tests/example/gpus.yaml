entries:
  - {name: tp2, command: pytest tests/comm, ranks: 2, gpus: 1}
  - {name: tp8, command: pytest tests/comm, ranks: 8, gpus: 1}
