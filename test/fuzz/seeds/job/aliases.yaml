x-file: &file {path: a.csv, delimiter: ";"}
---
source: {csv: *file}
target: {memory: {name: m, key: id}}
---
sources: [{csv: {<<: [*file], skip: !!str 1}}]
steps: [&step {set: {a: 1}}, *step, {lookup: {from: m, key: id, take: {b: c}}}]
target: {jsonl: "-"}
