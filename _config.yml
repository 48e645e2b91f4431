title: Reference Intervals for Growing Children
author: the pedref authors
copyright: "2027"
only_build_toc_files: false
latex:
  use_jupyterbook_latex: false
exclude_patterns: [".*", _build, bench, data, dist, notebooks, src, tests, "*.md"]

execute:
  execute_notebooks: cache # book/_ext/execution_cache.py keys the cache on src and data
  timeout: 600
  stderr_output: error

bibtex_bibfiles:
  - src/pedref/report/references.bib

parse:
  myst_enable_extensions: [colon_fence, deflist, dollarmath, amsmath]

sphinx:
  local_extensions:
    execution_cache: book/_ext
    _ext.publishing: book # from book/, whose live_text.py it shares with the notebooks
    table_captions: book/_ext
    term_links: book/_ext
    library_links: book/_ext
  config:
    # Listed in full to leave out Thebe, whose scripts the book does not use.
    extensions:
      - jupyter_book
      - myst_nb
      - sphinx.ext.autodoc
      - sphinx.ext.napoleon
      - sphinx_book_theme
      - sphinx_comments
      - sphinx_copybutton
      - sphinx_design
      - sphinx_exercise
      - sphinx_external_toc
      - sphinx_togglebutton
      - sphinx-mathjax-offline
      - sphinxcontrib.bibtex
      - execution_cache
      - _ext.publishing
      - table_captions
      - term_links
      - library_links
    autodoc_default_options: {members: true, member-order: bysource}
    autodoc_typehints: none
    napoleon_use_ivar: true
    bibtex_reference_style: author_year
    bibtex_default_style: plain
    nb_execution_raise_on_error: true
    nb_execution_show_tb: true
    nb_merge_streams: true
    html_static_path: [book/_static]
    html_css_files: [book.css]
    html_js_files: [book.js]
    html_theme_options:
      navbar_persistent: []
      use_download_button: true
