params: {input: orders.csv, out: out}
source: {csv: {path: "${input}", types: {price: decimal}}}
steps:
  - aggregate: {key: id, count: orders, sum: {revenue: price}}
target: {csv: {path: "${out}"}}
