storage:
  postgres:
    postgres_url:
      env: DAGSTER_STORAGE

concurrency:
  runs:
    max_concurrent_runs: 4

# Ends the runs that pass dagster.max_run_hours, such as one whose container was replaced.
run_monitoring:
  enabled: true
  start_timeout_seconds: 600

telemetry:
  enabled: false
nux:
  enabled: false
