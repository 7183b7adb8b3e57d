package cli

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/pflag"

	"github.com/unelide/unelide/internal/recall"
	"github.com/unelide/unelide/internal/source/gitrepo"
)

func addFilterFlags(flags *pflag.FlagSet, f *recall.Filter) {
	flags.Var(optional{&f.Repo}, "repo", "only this `REPOSITORY`, by its name or any of its folders: . for this one")
	flags.Var(optional{&f.Agent}, "agent", "only this `AGENT`, such as claude-code or codex")
	flags.Var(optional{&f.Since}, "since", "only from this `TIME` on: a date, an age such as 7d, today or yesterday")
	flags.Var(optional{&f.Until}, "until", "only up to this `TIME`; a day is included whole")
	flags.Var(optional{&f.File}, "file", "only what read or changed the file whose path is, or ends in, `PATH`")
}

// fromHere resolves what a filter says relative to the working folder.
func fromHere(f recall.Filter) recall.Filter {
	if f.Repo != nil {
		repo, folder := repoOf(*f.Repo)
		f.Repo, f.RepoFolder = &repo, folder
	}
	if f.File != nil {
		first, _, _ := strings.Cut(filepath.ToSlash(*f.File), "/")
		if whole, err := filepath.Abs(*f.File); err == nil && (first == "." || first == "..") {
			f.File = &whole
		}
	}
	return f
}

// repoOf names the repository of a folder on this machine. Any other name stands as it is.
func repoOf(name string) (repo, folder string) {
	if info, err := os.Stat(name); err != nil || !info.IsDir() {
		return name, ""
	}
	folder, err := filepath.Abs(name)
	if err != nil {
		return name, ""
	}
	repo, _, _ = gitrepo.Identify(folder)
	return repo, folder
}
