params: {input: orders.csv, out: out}
source: {csv: {path: "${input}"}}
steps:
  - workers: all
    script: |
      function each(self, r)
        r.domain = r.email:match("@(.*)")
        return r
      end
  - select: [id, domain]
target: {csv: {path: "${out}"}}
