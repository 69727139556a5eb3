params: {input: orders.csv, out: out}
source: {csv: {path: "${input}"}}
steps:
  - aggregate: {key: country, count_distinct: {buyers: email}}
target: {csv: {path: "${out}"}}
