package cli

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/unelide/unelide/internal/recall"
	"github.com/unelide/unelide/internal/source/gitrepo"
	"github.com/unelide/unelide/internal/text/redact"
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

// noteUnknownRepo names the known repositories if no session is of the filter's.
// Those that hold the name come alone, if there are any.
func (a *app) noteUnknownRepo(ctx context.Context, r recall.Reader, f recall.Filter) {
	const mostNamed = 5
	if f.Repo == nil {
		return
	}
	sessions, _ := r.Sessions(ctx) // it is only a hint
	var known, alike []string
	for _, s := range sessions {
		if f.InRepo(s) {
			return
		}
		name := cell(redact.Text(cmp.Or(s.Repo, s.Folder)))
		if name == "" || slices.Contains(known, name) {
			continue
		}
		known = append(known, name)
		if strings.Contains(strings.ToLower(name), strings.ToLower(*f.Repo)) {
			alike = append(alike, name)
		}
	}
	if len(alike) > 0 {
		known = alike
	}
	if len(known) > mostNamed {
		known = append(known[:mostNamed], "or another that `unelide sessions` lists")
	}
	if len(known) > 0 {
		a.notef("hint: no repository is named %s; try %s", cell(redact.Text(*f.Repo)), strings.Join(known, ", "))
	}
}
