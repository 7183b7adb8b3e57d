package launch

import (
	"os"
	"syscall"
)

var relayed = []os.Signal{os.Interrupt, syscall.SIGTERM}

// reachedClient is always true: the console signals all of its processes.
func reachedClient(os.Signal) bool { return true }
