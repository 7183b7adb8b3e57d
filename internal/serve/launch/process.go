package launch

import (
	"errors"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
)

// Run runs cmd to its end, passes signals on to it, and gives its exit code. As
// in a shell, death by a signal is 128 plus the signal's number.
func Run(cmd *exec.Cmd) (int, error) {
	signals := make(chan os.Signal, 8)
	for _, sig := range relayed {
		// What nohup told us to ignore, the client must inherit as ignored.
		if !signal.Ignored(sig) {
			signal.Notify(signals, sig)
		}
	}
	defer signal.Stop(signals)
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	done := make(chan error, 1)
	go func() { done <- cmd.Wait() }()
	for {
		select {
		case sig := <-signals:
			if !reachedClient(sig) {
				// This fails only if the client has just ended.
				_ = cmd.Process.Signal(sig)
			}
		case err := <-done:
			exit, ok := errors.AsType[*exec.ExitError](err)
			if !ok {
				return 0, err
			}
			if status, ok := exit.Sys().(syscall.WaitStatus); ok && status.Signaled() {
				return 128 + int(status.Signal()), nil
			}
			return exit.ExitCode(), nil
		}
	}
}
