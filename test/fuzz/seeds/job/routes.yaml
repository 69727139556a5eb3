params: {input: "${job_dir}/a.csv", kept: [id, name], size: 64}
batch_size: ${size}
max_record: 1MiB
source: {csv: {path: "${input}", types: {id: integer}, nulls: ["-"]}}
steps:
  - filter: r.id > 0
  - label: inner
    allow: r.name ~= ""
    workers: all
    steps:
      - script: |
          function each(self, r) self:inject_at("last", r) end
  - {label: last, select: "${kept}", enabled: false}
targets:
  - {csv: "$${a}.csv", validate: [written > 0], steps: [{unique: id}]}
  - sqlite: {path: a.db, table: t, mode: upsert, key: id}
rejects: {path: r.jsonl, limit: 10}
hooks: {on_end: self:count("ends")}
