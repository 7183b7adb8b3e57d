package source

import "github.com/unelide/unelide/internal/gitrepo"

func normaliseRemote(remote string) string { return gitrepo.NormaliseRemote(remote) }
