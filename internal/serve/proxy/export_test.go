package proxy

import (
	"testing"
	"time"
)

// HurryPings shortens the wait for a keepalive during a test that is not parallel.
func HurryPings(t *testing.T) {
	usual := pingInterval
	pingInterval = 100 * time.Microsecond
	t.Cleanup(func() { pingInterval = usual })
}
