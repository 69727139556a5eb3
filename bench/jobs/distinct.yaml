params: {input: orders.csv, out: out}
source: {csv: {path: "${input}"}}
steps:
  - unique: {}
target: {csv: {path: "${out}"}}
