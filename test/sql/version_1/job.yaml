source: {csv: t.csv}
target:
  sql:
    dsn: DSN
    commit_every: 4
    queries: INSERT INTO t VALUES ($log->{n})
rejects: {path: rejects.jsonl}
