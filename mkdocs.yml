site_name: cuefit
site_description: Simulate, fit and compare Bayesian models of multisensory perception
use_directory_urls: false  # so that the built pages open from a folder
hooks: [docs/hooks.py]
exclude_docs: |
  hooks.py
  __pycache__/
watch: [README.md, CHANGELOG.md, CITATION.cff, examples, src]
extra_css: [site.css]

theme:
  name: material
  font: false  # web fonts would need the network
  features: [navigation.sections, navigation.footer, content.code.copy]

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_style: numpy
            # A test holds the parameters against the signatures, those that pydantic makes included.
            docstring_options: {warn_unknown_params: false, warn_missing_types: false}
            docstring_section_style: list
            filters: ["!^_"]
            heading_level: 3
            inherited_members: true
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_root_heading: true
            show_root_full_path: false
            show_source: false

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
      - angles.md
      - learning.md
      - timing.md
      - body.md
      - gallery/index.md
  - Analysis:
      - checked.md
      - fitting.md
      - readouts.md
      - report.md
      - latents.md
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
