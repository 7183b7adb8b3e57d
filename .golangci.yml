version: "2"

linters:
  default: standard
  enable: [bodyclose, depguard, errorlint, gocritic, nolintlint, revive, unconvert, unparam, usestdlibvars]
  exclusions:
    presets: [std-error-handling]
  settings:
    depguard:
      rules:
        data:
          files: ["**/internal/transcript/*.go", "**/internal/text/redact/*.go", "**/internal/text/tokens/*.go", "!$test"]
          deny:
            - pkg: github.com/unelide/unelide
              desc: these packages are the bottom layer
        plan:
          list-mode: strict
          files: ["**/internal/plan/**", "!$test"]
          allow:
            - cmp
            - errors
            - fmt
            - iter
            - maps
            - math
            - path$
            - regexp
            - slices
            - strconv
            - strings
            - time$ # for durations; the planner reads no clock
            - unicode
            - github.com/tidwall/gjson
            - github.com/unelide/unelide/internal/clients
            - github.com/unelide/unelide/internal/engine/cost
            - github.com/unelide/unelide/internal/recall/notes
            - github.com/unelide/unelide/internal/plan
            - github.com/unelide/unelide/internal/text/redact
            - github.com/unelide/unelide/internal/text/textutil
            - github.com/unelide/unelide/internal/text/tokens
            - github.com/unelide/unelide/internal/transcript
        clients:
          files: ["**/internal/clients/*.go", "!$test"]
          deny:
            - pkg: os
              desc: the planner imports this package; a launch preset asks its Host
            - pkg: net
              desc: the planner imports this package; a launch preset asks its Host
        formats:
          files: ["**/internal/wire/**", "**/internal/source/**", "**/internal/clients/**", "!**/internal/source/importer/**", "!$test"]
          deny:
            - pkg: github.com/unelide/unelide/internal/store
              desc: formats know nothing of storage
            - pkg: github.com/unelide/unelide/internal/plan
              desc: formats render a view and never choose one
            - pkg: github.com/unelide/unelide/internal/recall
              desc: imports point down
        store:
          files: ["**/internal/store/**", "!$test"]
          deny:
            - pkg: github.com/unelide/unelide/internal/plan
              desc: the store keeps records and never makes them
            - pkg: github.com/unelide/unelide/internal/wire
              desc: the store keeps bytes of any format
            - pkg: github.com/unelide/unelide/internal/recall$
              desc: imports point down
        below-engine:
          files: ["**/internal/wire/**", "**/internal/source/**", "**/internal/clients/**", "**/internal/store/**", "**/internal/recall/**", "!**/internal/source/importer/**", "!$test"]
          deny:
            - pkg: github.com/unelide/unelide/internal/engine
              desc: imports point down
        below-report:
          files: ["**/internal/**", "!**/internal/cli/**", "!**/internal/serve/**", "!**/internal/report/**", "!**/internal/testing/**", "!$test"]
          deny:
            - pkg: github.com/unelide/unelide/internal/report
              desc: imports point down
        below-serve:
          files: ["**/internal/**", "!**/internal/cli/**", "!**/internal/serve/**", "!**/internal/testing/**", "!$test"]
          deny:
            - pkg: github.com/unelide/unelide/internal/serve
              desc: imports point down
        below-cli:
          files: ["**/internal/**", "!**/internal/cli/**", "!$test"]
          deny:
            - pkg: github.com/unelide/unelide/internal/cli$
              desc: imports point down
        fakeprovider:
          files: ["**/internal/testing/fakeprovider/**"]
          deny:
            - pkg: github.com/unelide/unelide/internal/wire
              desc: it must not share a mistake with the code that it checks
            - pkg: github.com/unelide/unelide/internal/transcript
              desc: it must not share a mistake with the code that it checks

formatters:
  enable: [gofmt]
