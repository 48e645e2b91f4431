format: jb-book
root: book/index
parts:
  - caption: Clean data
    numbered: 1
    chapters:
      - file: book/01-reference-intervals
      - file: book/02-cleaning-and-partitioning
      - file: book/03-growth-records
  - caption: Centile curves
    numbered: 1
    chapters:
      - file: book/04-lms-and-bcpe
      - file: book/05-smoothing-and-checking
        sections:
          - file: book/05b-checking-the-fit
      - file: book/06-four-methods
      - file: book/07-which-to-trust
  - caption: Routine data
    numbered: 1
    chapters:
      - file: book/08-direct-and-indirect
      - file: book/09-better-indirect
  - caption: Analysers
    numbered: 1
    chapters:
      - file: book/10-analytical-error
      - file: book/11-transfer-and-verify
  - caption: Practice
    numbered: 1
    chapters:
      - file: book/12-export-to-report
      - file: book/13-birth-and-puberty
  - caption: Manual
    chapters:
      - file: docs/install
      - file: docs/commands
        sections:
          - file: docs/files
          - file: docs/limit-tables
          - file: docs/review
          - file: docs/many-tests
          - file: docs/reports
          - file: book/commands
      - file: docs/study
      - file: docs/results
      - file: docs/verdicts
      - file: docs/direct-intervals
      - file: docs/growth
      - file: docs/curves
      - file: docs/four-methods
      - file: docs/indirect
      - file: docs/comparison
      - file: book/api
        sections:
          - file: book/api/studies
          - file: book/api/results
          - file: book/api/curves
          - file: book/api/checking
          - file: book/api/intervals
          - file: book/api/routine
          - file: book/api/growth
          - file: book/api/analysers
          - file: book/api/files
          - file: book/api/plots
          - file: book/api/simulated
  - caption: Reference
    chapters:
      - file: book/which-method
      - file: book/methods
      - file: book/sources
      - file: book/course
      - file: book/benchmarks
      - file: book/glossary
      - file: book/references
