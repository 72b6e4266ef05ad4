# Counts each workload's outcomes in the result files of ci/sweep, and fails at a wrong one.

def count($outcome): map(select(.outcome == $outcome)) | length;

[.[] | .cases as $cases | .runs[] | {outcome, log, workload: $cases[.case].workload}]
| group_by(.workload) as $workloads
| ($workloads[] | "\(.[0].workload): \(count("ok")) right, \(count("out-of-memory")) out of memory"),
  ( [ (.[] | select(.outcome | IN("ok", "out-of-memory") | not) | "\(.outcome): \(.log)\n"),
      ( $workloads[]
        | select(count("ok") == 0 or count("out-of-memory") == 0)
        | "the heaps do not lie on both sides of the minimum of \(.[0].workload)\n"
      )
    ]
    | select(length > 0)
    | add
    | halt_error(1)
  )
