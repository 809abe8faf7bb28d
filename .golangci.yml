version: "2"
linters:
  default: standard
  enable:
    - copyloopvar
    - durationcheck
    - errorlint
    - intrange
    - misspell
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usetesting
  settings:
    misspell:
      ignore-rules:
        - nto # the Node Tuning Operator
  exclusions:
    presets:
      - std-error-handling
    rules:
      # Package private reaches these through a promoted method.
      - linters: [unused]
        path: scenarios/result/
        text: hidden is unused
formatters:
  enable:
    - gofmt
