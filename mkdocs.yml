site_name: cuefit
site_description: Simulate, fit and compare Bayesian models of multisensory perception
use_directory_urls: false  # so that the built pages open from a folder
hooks: [docs/hooks.py]
exclude_docs: |
  hooks.py
  __pycache__/
watch: [README.md, CHANGELOG.md, CITATION.cff, examples]
extra_css: [site.css]

theme:
  name: material
  font: false  # web fonts would need the network
  features: [navigation.sections, navigation.footer, content.code.copy]

markdown_extensions:
  - tables
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: {permalink: true}

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

nav:
  - Start:
      - Home: index.md
      - tutorial.md
      - choosing.md
      - from-bcitoolbox.md
      - from-bcit.md
  - Data:
      - trials.md
      - describe.md
  - Models:
      - models.md
      - tasks.md
      - shapes.md
      - learning.md
      - body.md
      - gallery/index.md
  - Analysis:
      - checked.md
      - fitting.md
      - report.md
      - optimality.md
      - groups.md
      - sampling.md
      - simulating.md
      - recovery.md
      - worked-example.md
      - explorer.md
      - running.md
  - Reference:
      - reference.md
      - config.md
      - examples.md
      - accuracy.md
      - speed.md
      - changelog.md
      - licence.md
  - Extending:
      - observers.md
      - architecture.md
