package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"testing"
)

// Binary builds the unelide command and gives its path.
func Binary(tb testing.TB) string {
	tb.Helper()
	dir := tb.TempDir()
	build := exec.Command("go", "build", "-o", dir, "./cmd/unelide")
	build.Dir, build.Env = Root(), append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		tb.Fatalf("go build: %v\n%s", err, out)
	}
	return filepath.Join(dir, "unelide")
}

// PeakMemory gives a finished process's largest resident size in the system's
// own unit, or 0 on a system that does not report it.
func PeakMemory(state *os.ProcessState) int64 {
	if field := reflect.ValueOf(state.SysUsage()).Elem().FieldByName("Maxrss"); field.IsValid() {
		return field.Int()
	}
	return 0
}
