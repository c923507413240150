#!/bin/bash
# Runs a suite on one node of eight GPUs, with an agent for each GPU:
#
#   sbatch [SBATCH_OPTION...] configs/one-node.sbatch [RUN_OPTION...] SUITE.yaml
#
# The run folder is rankwatch-runs/job-ID. A requeued job carries on where it stopped.
#SBATCH --job-name=rankwatch
#SBATCH --nodes=1
#SBATCH --ntasks-per-node=8
#SBATCH --exclusive
#SBATCH --gpus-per-node=8
#SBATCH --time=2:00:00
#SBATCH --requeue
#SBATCH --open-mode=append
set -u

run=rankwatch-runs/job-$SLURM_JOB_ID
if [[ -e $run/report.json ]]; then
  set -- --resume "$run"
else
  set -- --out "$run" "$@"
fi

# Outlives a cancelled launcher, to bring the reports up to date with the journal.
trap : TERM
mpirun -n 8 rankwatch run "$@"
status=$?
rankwatch report "$run" >/dev/null
exit "$status"
