params: {input: orders.csv, out: out}
source: {csv: {path: "${input}"}}
steps:
  - set: {domain: 'match(r.email, "@(.*)")'}
  - select: [id, domain]
target: {csv: {path: "${out}"}}
