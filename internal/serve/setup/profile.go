package setup

import (
	"bytes"
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
)

const (
	blockStart = "# >>> unelide: `unelide setup --undo` removes these lines >>>"
	blockEnd   = "# <<< unelide <<<"
)

var blockPattern = regexp.MustCompile(`(?s)` + regexp.QuoteMeta(blockStart) + `.*?` + regexp.QuoteMeta(blockEnd) + `\r?\n?`)

func withoutBlock(profile []byte) ([]byte, error) { return blockPattern.ReplaceAll(profile, nil), nil }

// PathLine gives the line that puts the shims first on PATH in the user's shell.
func (s *Setup) PathLine() string {
	if shell() == "fish" {
		return "set -gx PATH " + quote(s.ShimFolder()) + " $PATH"
	}
	return "export PATH=" + quote(s.ShimFolder()) + `:"$PATH"`
}

func shell() string { return filepath.Base(os.Getenv("SHELL")) }

// profiles lists the files that the user's shell reads last when it starts.
func (s *Setup) profiles() []string {
	home := func(name string) string { return filepath.Join(s.Home, name) }
	switch shell() {
	case "zsh":
		return []string{filepath.Join(cmp.Or(os.Getenv("ZDOTDIR"), s.Home), ".zshrc")}
	case "fish":
		return []string{filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), home(".config")), "fish", "config.fish")}
	case "bash":
		// A login shell reads only the first of these, which often adds to PATH after it has read .bashrc.
		for _, login := range []string{".bash_profile", ".bash_login"} {
			if _, err := os.Stat(home(login)); err == nil {
				return []string{home(".bashrc"), home(login)}
			}
		}
		return []string{home(".bashrc"), home(".profile")}
	}
	return []string{home(".profile")}
}

func (s *Setup) planProfiles() (changes []Change, err error) {
	block := blockStart + "\n" + s.PathLine() + "\n" + blockEnd + "\n"
	for _, path := range s.profiles() {
		edit, err := readEdit(path)
		if err != nil {
			return nil, err
		}
		if blockPattern.Match(edit.Before) {
			continue
		}
		edit.After = bytes.Clone(edit.Before)
		if len(edit.After) > 0 && !bytes.HasSuffix(edit.After, []byte("\n")) {
			edit.After = append(edit.After, '\n')
		}
		edit.After = append(edit.After, block...)
		changes = append(changes, Change{"add to " + path + ": " + s.PathLine(), func() error {
			s.State.Profiles = append(slices.DeleteFunc(s.State.Profiles, func(e Edit) bool { return e.Path == path }), edit)
			return s.apply(edit)
		}})
	}
	return changes, nil
}
