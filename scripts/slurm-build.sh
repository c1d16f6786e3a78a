#!/bin/sh
# Builds a matrix on Slurm: an array of shards compiles, and one more job assembles the wheels.
#
#   slurm-build.sh SHARDS MATRIX [options of wheelmatrix build]
#
# Prints the id of the last job. These variables adjust it, besides sbatch's own (SBATCH_*):
#   WHEELMATRIX        the program, where it is not on the nodes' PATH
#   SHARD_OPTIONS      sbatch options for the shards, such as "--cpus-per-task=32 --mem=120G"
#   ASSEMBLY_OPTIONS   the same for the last job, such as "--gpus=1"; by default the shards'
set -eu

submit() {
    case ${1:-} in '' | 0* | *[!0-9]*) set -- ;; esac
    if [ $# -lt 2 ]; then
        echo "usage: $0 SHARDS MATRIX [options of wheelmatrix build]" >&2
        exit 2
    fi
    count=$1
    shift
    "$program" plan "$1" >&2 # a bad matrix fails here, and not after hours in the queue
    set -f
    # shellcheck disable=SC2086 # lists of words
    shards=$(sbatch --parsable --requeue --open-mode=append --job-name=wheelmatrix-shard \
        ${SHARD_OPTIONS:-} --array="1-$count" "$0" --as-shard "$count" "$@")
    # "afterany", because the last job compiles whatever a failed shard left undone.
    # shellcheck disable=SC2086
    sbatch --parsable --requeue --open-mode=append --job-name=wheelmatrix-assemble \
        ${ASSEMBLY_OPTIONS:-${SHARD_OPTIONS:-}} --dependency="afterany:${shards%%;*}" \
        "$0" --as-assembly "$@"
}

# Without Slurm's cgroup plugins a job sees its whole node, so the allocation is spelt out.
build() {
    memory=${SLURM_MEM_PER_NODE:-$((${SLURM_MEM_PER_CPU:-0} * SLURM_CPUS_ON_NODE))}
    [ "$memory" = 0 ] || set -- --memory "$((memory * 9 / 10))M" "$@"
    status=0
    "$program" build --jobs "$SLURM_CPUS_ON_NODE" "$@" || status=$?
    if [ "$status" = 75 ]; then
        scontrol requeue "$job"
    fi
    return "$status"
}

program=${WHEELMATRIX:-wheelmatrix}
case ${1:-} in
--as-shard)
    job=${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID
    share=$SLURM_ARRAY_TASK_ID/$2
    shift 2
    build "$@" --shard "$share" --out "wheelmatrix-shards/$job"
    ;;
--as-assembly)
    job=$SLURM_JOB_ID
    shift
    build "$@"
    ;;
*) submit "$@" ;;
esac
