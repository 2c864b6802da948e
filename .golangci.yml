version: "2"
run:
  build-tags: [peer, cloud, soak]
linters:
  default: standard
  enable: [bodyclose, copyloopvar, errorlint, intrange, nolintlint, revive, unconvert, usestdlibvars]
  settings:
    errcheck:
      exclude-functions:
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
    revive:
      rules:
        - name: context-as-argument
          arguments: [{allowTypesBefore: "*testing.T"}]
        - name: error-return
        - name: exported
        - name: package-comments
        - name: unreachable-code
  exclusions:
    generated: strict
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
