// Package version says which build of Unelide this is.
package version

import "runtime/debug"

// release is set by the linker in .ci/release.
var release string

// String gives the release's name, or else what Go recorded: the version given
// to `go install`, or a checkout's tag or commit, with "+dirty" if it was edited.
func String() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
