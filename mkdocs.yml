site_name: pinnate
site_description: Solve differential equations with physics-informed neural networks, with a true error estimate.
site_dir: build/site
strict: true
use_directory_urls: false
hooks: [docs/hooks.py]
exclude_docs: |
  *.py
  __pycache__/

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false  # the theme's own fonts would be fetched from another site
  palette: { primary: teal }
  features: [navigation.sections, content.code.copy]

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: { permalink: true }

nav:
  - Home: index.md
  - Tutorial: tutorial.md
  - Gallery: gallery.md
  - How to:
      - Materials and interfaces: materials.md
      - Fitting to data: fitting.md
      - Families, integrals, delays and eigenvalues: families.md
      - Pictures and reports: plots.md
      - Export: export.md
      - Long solves: long-solves.md
      - More hardware: scaling.md
      - Troubleshooting: troubleshooting.md
      - Coming from DeepXDE: deepxde.md
  - Reference:
      - The problem language: language.md
      - Shapes: shapes.md
      - Data files: data-files.md
      - Solver settings: solver.md
      - Solutions: solutions.md
      - The Python API: api.md
      - The command line: cli.md
      - Changelog: changelog.md
  - Background:
      - The method: method.md
      - Accuracy: accuracy.md
      - Performance: performance.md
      - Research: research.md
      - The paper: paper.md
      - Architecture: architecture.md
      - Extending: extending.md
