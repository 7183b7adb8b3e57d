// Package gitrepo says which repository a folder belongs to. It reads Git's
// files and never runs git, whose configuration can run programs.
package gitrepo

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/unelide/unelide/internal/text/textutil"
)

const (
	maxFileBytes = 64 << 20
	// maxHops ends a cycle of local clones or of symbolic refs.
	maxHops = 5
	// A folder can become a repository, or gain a remote, while a server runs.
	cacheLife = time.Minute
)

// checkout is a work tree and the folders that Git keeps for it.
type checkout struct {
	repo   string
	own    string // holds HEAD; empty outside a repository
	common string // holds the configuration and the refs
}

var cache struct {
	sync.Mutex
	since   time.Time
	folders map[string]checkout
}

// Identify gives a folder's repository, and the branch and revision that it has
// checked out now, where there are any.
//
// Worktrees, clones and sub-folders of one repository give the same repo: its
// remote as [NormaliseRemote] spells it, or else the path of its main work tree.
// A folder that is in no repository gives itself. So does one that is gone, less
// any suffix that marks a worktree, whose main work tree then answers for it.
func Identify(folder string) (repo, branch, revision string) {
	c := cached(folder)
	if c.own != "" {
		branch, revision = c.head()
	}
	return c.repo, branch, revision
}

func cached(folder string) checkout {
	cache.Lock()
	defer cache.Unlock()
	if time.Since(cache.since) > cacheLife {
		cache.since, cache.folders = time.Now(), map[string]checkout{}
	}
	c, ok := cache.folders[folder]
	if !ok {
		c = locate(folder, maxHops)
		cache.folders[folder] = c
	}
	return c
}

var worktreeSuffix = textutil.Pattern(`([/\\]\.(claude|codex|qwen|gemini|git)[/\\]worktrees|[/\\]?\.worktrees|[-_]+worktrees)[/\\].+$`)

func locate(folder string, hops int) checkout {
	// A relative name would be looked up in our own working folder, and a
	// network path would make Windows call the host that a transcript names.
	local := filepath.IsAbs(folder) && !strings.HasPrefix(filepath.ToSlash(folder), "//")
	var resolved string
	if local {
		resolved, _ = filepath.EvalSymlinks(folder)
	}
	if resolved == "" {
		return checkout{repo: gone(folder, hops)}
	}
	for dir := resolved; ; dir = filepath.Dir(dir) {
		if c, ok := open(dir); ok {
			c.repo = c.name(dir, hops)
			return c
		}
		if dir == filepath.Dir(dir) {
			return checkout{repo: folder}
		}
	}
}

func gone(folder string, hops int) string {
	main := worktreeSuffix().ReplaceAllString(folder, "")
	if home, _ := os.UserHomeDir(); main == folder || main == "" || main == home {
		return folder // Worktrees kept in the home folder belong to many repositories.
	}
	return locate(main, hops).repo
}

// open reads the repository whose work tree, or bare folder, is exactly dir.
func open(dir string) (c checkout, ok bool) {
	c.own = filepath.Join(dir, ".git")
	if target, linked := strings.CutPrefix(read(c.own), "gitdir:"); linked {
		c.own = resolve(dir, strings.TrimSpace(target))
	} else if strings.HasSuffix(dir, ".git") && read(filepath.Join(dir, "HEAD")) != "" {
		c.own = dir
	}
	c.common = resolve(c.own, read(filepath.Join(c.own, "commondir")))
	return c, read(filepath.Join(c.own, "HEAD")) != ""
}

func (c checkout) name(top string, hops int) string {
	if filepath.Base(c.common) == ".git" {
		top = filepath.Dir(c.common)
	} else if c.common != c.own {
		top = c.common
	}
	url := remoteURL(read(filepath.Join(c.common, "config")))
	if remote := NormaliseRemote(url); remote != "" {
		return remote
	}
	if url != "" && hops > 0 {
		source := resolve(top, strings.TrimPrefix(url, "file://"))
		if origin, ok := open(source); ok {
			return origin.name(source, hops-1)
		}
	}
	return top
}

var objectName = textutil.Pattern(`^([0-9a-f]{40}|[0-9a-f]{64})$`)

func (c checkout) head() (branch, revision string) {
	value := read(filepath.Join(c.own, "HEAD"))
	for range maxHops {
		ref, symbolic := strings.CutPrefix(value, "ref: ")
		if !symbolic || !filepath.IsLocal(ref) {
			break
		}
		// A repository with reftables points HEAD at ".invalid".
		if name, ok := strings.CutPrefix(ref, "refs/heads/"); ok && branch == "" && name != ".invalid" {
			branch = name
		}
		value = read(filepath.Join(c.common, ref))
		if value == "" {
			value = c.packed(ref)
		}
	}
	return branch, objectName().FindString(value)
}

func (c checkout) packed(ref string) string {
	for line := range strings.Lines(read(filepath.Join(c.common, "packed-refs"))) {
		if revision, name, _ := strings.Cut(strings.TrimSpace(line), " "); name == ref {
			return revision
		}
	}
	return ""
}

func resolve(base, path string) string {
	if !filepath.IsAbs(path) {
		path = filepath.Join(base, path)
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}

// read gives a regular file's text without the space around it, or "".
func read(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	f, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer f.Close()
	text, _ := io.ReadAll(io.LimitReader(f, maxFileBytes))
	return strings.TrimSpace(string(text))
}
