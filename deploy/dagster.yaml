storage:
  postgres:
    postgres_url:
      env: DAGSTER_STORAGE

concurrency:
  runs:
    max_concurrent_runs: 4

# Ends the runs that take too long, such as one whose container was replaced.
run_monitoring:
  enabled: true
  start_timeout_seconds: 600
  max_runtime_seconds: 43200  # of a run that a person launched; others have dagster.max_run_hours

telemetry:
  enabled: false
nux:
  enabled: false
