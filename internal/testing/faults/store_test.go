//go:build linux

package faults_test

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/unelide/unelide/internal/testing/testenv"
)

// wrapped gives a rig whose commands start with a shell's prefix.
func (r *rig) wrapped(prefix string) *rig {
	r.Helper()
	wrapper := *r
	wrapper.binary = filepath.Join(r.TempDir(), "unelide")
	must(r, os.WriteFile(wrapper.binary, fmt.Appendf(nil, "#!/bin/sh\n%s %q \"$@\"\n", prefix, r.binary), 0o700))
	return &wrapper
}

func (r *rig) wantFailure(cause string, args ...string) {
	r.Helper()
	if _, err := r.try(args...); err == nil || !strings.Contains(err.Error(), "exit status 1") || !strings.Contains(err.Error(), cause) {
		r.Fatalf("%s gave %v, want exit 1 and %q", args[0], err, cause)
	}
}

// stop ends a proxy in good order, which leaves the whole store in its main file.
func (r *rig) stop(proxy *exec.Cmd) {
	r.Helper()
	must(r, proxy.Process.Signal(syscall.SIGTERM))
	must(r, proxy.Wait())
}

// workUnstored takes turns well past the budget, which must be answered with no new fold.
func (r *rig) workUnstored(a *agent, url string) {
	r.Helper()
	folds, every := a.folds, a.recallEvery
	a.recallEvery = 0
	r.work(a, url, 15)
	a.recallEvery = every
	if a.folds != folds {
		r.Fatalf("got %d new folds while the store failed, want none", a.folds-folds)
	}
}

// wantRecovery fails unless the proxy folds again, and stores what it missed.
func (r *rig) wantRecovery(a *agent, url string) {
	r.Helper()
	folds := a.folds
	if r.work(a, url, 15); a.folds == folds {
		r.Fatal("got no fold after the store came back, want one")
	}
	r.wantStored(a)
	r.run("check")
}

func TestTheAgentCarriesOnThroughAFullDisk(t *testing.T) {
	r := onSQLite(t)
	url, proxy := r.serve()
	a := r.agent(1)
	r.work(a, url, 15)

	var usual unix.Rlimit
	must(t, unix.Prlimit(proxy.Process.Pid, unix.RLIMIT_FSIZE, nil, &usual))
	wal, err := os.Stat(r.store + "-wal")
	must(t, err)
	// The next commit is cut off inside a page.
	must(t, unix.Prlimit(proxy.Process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: uint64(wal.Size()) + 6000, Max: usual.Max}, nil))
	r.workUnstored(a, url)
	r.run("check")

	must(t, unix.Prlimit(proxy.Process.Pid, unix.RLIMIT_FSIZE, &usual, nil))
	r.wantRecovery(a, url)
}

func TestAnImportNamesAFullDiskAndCarriesOnLater(t *testing.T) {
	const messages = 40
	r := onSQLite(t)
	files := r.transcripts(0, 20, messages)
	r.importAll(files[:1], messages)
	r.wrapped("ulimit -f 1000; exec").wantFailure("the disk is full", append([]string{"import"}, files...)...)
	r.run("check")
	r.importAll(files, messages)
	r.run("check")
}

func TestAReadOnlyStoreIsReadAndTheAgentCarriesOn(t *testing.T) {
	folder, err := os.MkdirTemp(shared, "")
	must(t, err)
	r := newRig(t, filepath.Join(folder, "store.db"))
	url, proxy := r.serve()
	a := r.agent(1)
	r.work(a, url, 15)
	r.stop(proxy)

	chmod := func(mode string) { must(t, exec.Command("chmod", "-R", mode, folder).Run()) }
	chmod("a=rX")
	t.Cleanup(func() { chmod("u+w") })
	reader := r
	if os.Geteuid() == 0 { // whom no mode stops
		reader = r.wrapped("HOME=" + folder + " exec " + testenv.Program(t, "setpriv") + " --reuid 65534 --regid 65534 --clear-groups")
	}
	t.Chdir(folder)
	if got := reader.run("search", "step0"); !strings.Contains(got, a.name) {
		t.Errorf("search gave %q, want the first result", got)
	}
	reader.run("check")
	alone := *reader // a copy without the files beside it
	alone.store = filepath.Join(shared, "copy #1?.db")
	must(t, exec.Command("cp", "-pf", r.store, alone.store).Run())
	alone.run("check")
	request := filepath.Join(shared, "request.json")
	must(t, os.WriteFile(request, []byte(a.body()), 0o644))
	reader.wantFailure("read-only", "import", request)
	url, proxy = reader.serve()
	reader.workUnstored(a, url)
	kill(proxy)

	chmod("u+w")
	url, _ = r.serve()
	r.wantRecovery(a, url)
}

func TestADamagedPageIsNamedAndTheAgentCarriesOn(t *testing.T) {
	const pageBytes = 4096
	r := onSQLite(t)
	url, proxy := r.serve()
	a := r.agent(1)
	r.work(a, url, 15)
	r.stop(proxy)
	sound, err := os.ReadFile(r.store)
	must(t, err)

	// The first page is the header, without which the file is not known for a store.
	named, pages := 0, random(0).Perm(len(sound)/pageBytes - 1)[:12]
	for _, page := range pages {
		t.Run(fmt.Sprint("page ", page+2), func(t *testing.T) {
			r, a := *r, *a
			r.TB, r.store = t, filepath.Join(t.TempDir(), "store.db")
			damaged := bytes.Clone(sound)
			copy(damaged[(page+1)*pageBytes:], bytes.Repeat([]byte{0xa5}, pageBytes))
			must(t, os.WriteFile(r.store, damaged, 0o600))
			_, err := r.try("check")
			if err == nil {
				r.wantStored(&a) // The page was free.
				return
			}
			named++
			if !strings.Contains(err.Error(), "exit status 1") || !strings.Contains(err.Error(), "damaged") {
				t.Fatalf("got %v, want exit 1 and the damage named", err)
			}
			if _, err := r.try("sessions"); err != nil && strings.Contains(err.Error(), "--store PATH") {
				r.wantFailure("damaged", "serve", "--listen", "127.0.0.1:0", "--upstream", r.provider.url)
				return
			}
			url, _ := r.serve()
			for range 6 {
				a.last = nil // Its records may be what was damaged.
				views, err := a.send(url)
				must(t, err)
				must(t, a.accept(views[0]))
				a.advance()
			}
		})
	}
	if named < len(pages)/2 {
		t.Errorf("check named %d of %d damaged pages, want all but the few free ones", named, len(pages))
	}
}

func TestAgentsCarryOnWhilePostgreSQLRestarts(t *testing.T) {
	server := testenv.PrivatePostgres(t)
	r := newRig(t, server.URL)
	url, _ := r.serve()
	agents := []*agent{r.agent(1), r.agent(2), r.agent(3), r.agent(4)}
	for _, a := range agents {
		r.work(a, url, 12)
		a.recallEvery, a.thinking = 0, 20*time.Millisecond
	}

	moments, restarted := random(0), make(chan struct{})
	var working sync.WaitGroup
	for _, a := range agents {
		working.Go(func() {
			for {
				select {
				case <-restarted:
					return
				default:
				}
				if err := a.step(url); err != nil {
					t.Error(err)
					return
				}
			}
		})
	}
	for range 3 {
		time.Sleep(time.Duration(moments.IntN(200)) * time.Millisecond)
		server.Restart()
	}
	close(restarted)
	working.Wait()

	// An outage costs one request a wait for the server, and not every request.
	a := agents[0]
	server.Crash()
	start := time.Now()
	r.workUnstored(a, url)
	if took := time.Since(start); took > patience {
		t.Errorf("15 turns without the database took %v, want the agent not to wait for it each time", took)
	}
	server.Restart()
	for _, a := range agents {
		a.recallEvery = 5
		r.wantRecovery(a, url)
	}
}
