site_name: roughcut
strict: true
theme:
  name: readthedocs
validation:
  omitted_files: warn
  anchors: warn
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            heading_level: 3
            separate_signature: true
            show_root_heading: true
            show_source: false
nav:
  - index.md
  - choosing.md
  - Exact answers: [policies.md, cuts.md, walk-throughs.md, keys.md]
  - Prediction: [select.md, points.md, rules.md, evaluate.md, checking.md]
  - Research: [methods.md, relations.md, benchmarks.md]
  - Reference: [command-line.md, python.md, api.md, files.md, dask.md, model-format.md, contributing.md]
