# Runs on any machine, with or without GPUs:  rankwatch run configs/local.yaml
name: local
defaults:
  timeout: 5m
  gpus: none
entries:
  - name: sampler
    command: python3 -m pytest examples/test_sampler.py
    jobs: 2
  - name: controller
    command: python3 -m pytest examples/test_controller.py
  - name: rendezvous
    command: python3 -m pytest examples/test_rendezvous.py
    ranks: 2
    wireup: env
  - name: collectives
    command: python3 -m pytest examples/test_collectives.py
    ranks: 2
    wireup: mpi
