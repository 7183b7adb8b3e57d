package setup

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/unelide/unelide/internal/clients"
)

// ShimFolder holds a script for each client, and goes first on PATH.
func (s *Setup) ShimFolder() string { return filepath.Join(s.Folder, "bin") }

// Installed finds a client's own program on PATH, past any shim. It gives "" if there is none.
func (s *Setup) Installed(c clients.Client) string {
	for _, folder := range filepath.SplitList(os.Getenv("PATH")) {
		if c.Command != "" && filepath.IsAbs(folder) && filepath.Clean(folder) != s.ShimFolder() {
			if path, err := exec.LookPath(filepath.Join(folder, c.Command)); err == nil {
				return path
			}
		}
	}
	return ""
}

// Shimmed reports whether typing the client's command in this shell starts its shim.
func (s *Setup) Shimmed(c clients.Client) bool {
	path, _ := exec.LookPath(c.Command)
	return path == filepath.Join(s.ShimFolder(), c.Command)
}

// The shim looks for the client each time, so that it follows an upgrade or a
// version manager. Whatever is wrong on our side, it still starts the client.
const shimScript = `#!/bin/sh
# Starts the agent behind Unelide. "unelide setup --undo" removes this file.
name=@NAME@
unelide=@PROGRAM@

# A version manager or another wrapper may hand this process back to the shim. It then takes the next on PATH.
case ${UNELIDE_TRIED-} in "$$":*) ;; *) UNELIDE_TRIED=$$: ;; esac

agent=
set -f
IFS=:
for folder in $PATH; do
	if [ -f "$folder/$name" ] && [ -x "$folder/$name" ] && ! [ "$folder/$name" -ef "$0" ]; then
		agent=$folder/$name
		case $UNELIDE_TRIED in *":$agent:"*) ;; *) break ;; esac
	fi
done
unset IFS
if [ -z "$agent" ]; then
	echo "$name: command not found" >&2
	exit 127
fi
export UNELIDE_TRIED="$UNELIDE_TRIED$agent:"

# Under "unelide run", the agent is behind the proxy already.
case ${` + clients.RunVariable + `-} in "$name" | any) exec "$agent" "$@" ;; esac
# These call no model.
case ${1-} in @DIRECT@) exec "$agent" "$@" ;; esac

[ -x "$unelide" ] || unelide=unelide
if "$unelide" run --fail-open --help >/dev/null 2>&1; then
	@STORE@exec "$unelide" run --fail-open -- "$agent" "$@"
fi
echo "warning: unelide is missing or broken, so $name starts without it" >&2
exec "$agent" "$@"
`

func (s *Setup) planShim(c clients.Client) []Change {
	store := ""
	if s.Store != "" {
		store = "UNELIDE_STORE=" + quote(s.Store) + " "
	}
	direct := append([]string{"--version", "--help", "-h"}, c.Offline...)
	script := []byte(strings.NewReplacer("@NAME@", quote(c.Command), "@PROGRAM@", quote(s.Program),
		"@DIRECT@", strings.Join(direct, " | "), "@STORE@", store).Replace(shimScript))
	path := filepath.Join(s.ShimFolder(), c.Command)
	if now, _ := os.ReadFile(path); bytes.Equal(now, script) {
		return nil
	}
	return []Change{{"write " + path + ", which starts " + c.Name + " behind the proxy", func() error {
		if !slices.Contains(s.State.Shims, c.Command) {
			s.State.Shims = append(s.State.Shims, c.Command)
		}
		if err := s.save(); err != nil {
			return err
		}
		if err := os.MkdirAll(s.ShimFolder(), 0o700); err != nil {
			return err
		}
		return replaceFile(path, script, 0o700)
	}}}
}

// quote makes text one word for sh and for fish.
func quote(text string) string {
	return "'" + strings.NewReplacer("'", `'"'"'`, `\`, `'"\\"'`).Replace(text) + "'"
}
