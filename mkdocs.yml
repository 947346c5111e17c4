# `mkdocs build --strict` makes the manual into a site, in site/. It needs the extra `docs`.
site_name: connlang
use_directory_urls: false
theme:
  name: material
  font: false
  features: [navigation.sections, content.code.copy, search.highlight]
hooks: [docs/hooks.py]
extra_css: [site.css]
exclude_docs: |
  *.py
  __pycache__/
markdown_extensions:
  - tables
  - toc: {permalink: true}
  - pymdownx.highlight
  - pymdownx.superfences
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn
nav:
  - index.md
  - Start: [install.md, tutorial.md, editor.md, glossary.md]
  - Guides: [models.md, grammars.md, results.md, intervals.md, comparing.md, bilingual.md, understanding.md, words.md, transformers.md, inside.md, lesions.md, agreement-lab.md, hand-wired.md, hand-wired-labs.md, figures.md, report.md]
  - How to:
      - how-stimuli.md
      - how-priming.md
      - how-language.md
      - text.md
      - regression.md
      - how-japanese.md
      - how-r.md
      - how-revision.md
      - how-check.md
      - how-not-learning.md
      - clusters.md
  - Coming from: [lens.md, bilingual-dual-path.md]
  - Reference: [conn.md, conn-training.md, conn-tests.md, options.md, columns.md, lang.md, files.md, pretrained.md, runs.md, commands.md, python.md, changelog.md]
  - Evidence: [replications.md, speed.md, citing.md]
  - Studies:
      - brouwer2017: studies/brouwer2017.md
      - chang2002: studies/chang2002.md
      - chang2006: studies/chang2006.md
      - chang2009: studies/chang2009.md
      - chang2015: studies/chang2015.md
      - elman1990: studies/elman1990.md
      - fitz2019: studies/fitz2019.md
      - foygel2000: studies/foygel2000.md
      - gordon2003: studies/gordon2003.md
      - janciauskas2018: studies/janciauskas2018.md
      - lupyan2002: studies/lupyan2002.md
      - macdonald2002: studies/macdonald2002.md
      - mcclelland1981: studies/mcclelland1981.md
      - mcclelland1986: studies/mcclelland1986.md
      - plaut1996: studies/plaut1996.md
      - plunkett1993: studies/plunkett1993.md
      - rabovsky2018: studies/rabovsky2018.md
      - rohde1999: studies/rohde1999.md
      - tsoukala2021: studies/tsoukala2021.md
      - twomey2014: studies/twomey2014.md
      - weiss2018: studies/weiss2018.md
  - For developers: [architecture.md, architecture-grammar.md, testing.md]
